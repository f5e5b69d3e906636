#!/usr/bin/env bash
# Fails if a library has lost or changed a function of the baseline. New functions pass.
# usage: abi.sh LIBRARY [--update]
set -euo pipefail
if [[ $# != 1 && ($# != 2 || $2 != --update) ]]; then
    echo "usage: $0 LIBRARY [--update]" >&2
    exit 2
fi
here=$(dirname "$0")
baseline=$here/liblinclass.abi

# Without debug information only the names would be compared, and any signature would pass.
sections=$(readelf --sections --wide "$1")
if [[ $sections != *.debug_info* ]]; then
    echo "$1 has no debug information: build it with -g, as the test preset does" >&2
    exit 1
fi

current=$(mktemp)
trap 'rm -f "$current"' EXIT
abidw --header-file "$here/../include/linclass.h" --drop-private-types --exported-interfaces-only \
    --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs \
    --no-elf-needed --no-architecture --no-parameter-names --type-id-style hash "$1" >"$current"

if [[ $# == 2 ]]; then
    cat "$current" >"$baseline"
elif abidiff --no-default-suppression --no-added-syms "$baseline" "$current"; then
    echo "The ABI is compatible with the baseline."
else
    echo "The ABI is not compatible with $baseline." >&2
    exit 1
fi
