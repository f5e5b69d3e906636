#!/usr/bin/env bash
# Installs from conda-forge the tools that are too old in Debian, and prints their bin directory.
# usage: install-toolchain.sh PREFIX
set -euo pipefail
prefix=$1

create_environment() {
    micromamba create --yes --quiet --channel conda-forge --prefix "$prefix/$1" "${@:2}" >&2
}

create_environment gcc gcc_impl_linux-64=16 gxx_impl_linux-64=16
create_environment cmake cmake=4.4
mkdir -p "$prefix/bin"
ln -s "$prefix"/cmake/bin/{cmake,ctest} "$prefix/bin"
for version in 3.14 3.15; do
    create_environment "python$version" "python=$version"
    ln -s "$prefix/python$version/bin/python$version" "$prefix/bin"
done
ln -s python3.14 "$prefix/bin/python3"

# --sysroot=/ selects Debian's headers and libraries instead of conda-forge's.
for compiler in cc c++ gcc g++; do
    printf '#!/bin/sh\nexec "%s" --sysroot=/ "$@"\n' \
        "$prefix/gcc/bin/x86_64-conda-linux-gnu-$compiler" >"$prefix/bin/$compiler"
    chmod +x "$prefix/bin/$compiler"
done
echo "$prefix/bin"
