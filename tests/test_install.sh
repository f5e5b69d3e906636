#!/usr/bin/env bash
# Installs a build, moves the installed tree, and builds and runs the examples against it.
# usage: test_install.sh SOURCE_DIRECTORY BUILD_DIRECTORY
set -euo pipefail
source=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$2" --prefix "$work/first" >/dev/null
mv first prefix
library=$(find "$work/prefix" -name liblinclass.so.1)
libdir=$(dirname "$library")
prefix/bin/linclass --version

readelf -d "$library" | grep -F 'soname: [liblinclass.so.1]'
diff <(grep -ozP 'LC_API [^;(#]*\K\blc_\w+(?=\()' "$source/include/linclass.h" | tr '\0' '\n' | sort) \
    <(nm -D --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)

read -ra flags < <(PKG_CONFIG_PATH=$libdir/pkgconfig pkg-config --cflags --libs linclass)
strict=(-pedantic -Wall -Wextra -Werror)
for standard in c99 c23 c++11 c++23; do
    cc -x "${standard%??}" -std="$standard" "${strict[@]}" -fsyntax-only "${flags[@]}" - \
        <<<'#include <linclass.h>'
done
cc -std=c99 "${strict[@]}" "$source/examples/train.c" "${flags[@]}" -o train
LD_LIBRARY_PATH=$libdir ./train | grep '^large'

cmake -S "$source/examples" -B examples -DCMAKE_PREFIX_PATH="$work/prefix" \
    -DCMAKE_C_FLAGS="${strict[*]}" -DCMAKE_CXX_FLAGS="${strict[*]}" >/dev/null
cmake --build examples >/dev/null
examples/train_static | grep '^large'
examples/matching | grep -E '^(19.|200) of 200'
examples/evaluate "$source/data/letter-train.svm.gz" "$source/data/letter-test.svm.gz" |
    grep '^accuracy 0\.7'
