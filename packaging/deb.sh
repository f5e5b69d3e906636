#!/usr/bin/env bash
# Builds the Debian packages in build/deb from a copy of the tracked files, and runs lintian.
set -euo pipefail
cd "$(dirname "$0")/.."

rm -rf build/deb
mkdir -p build/deb/linclass
git ls-files -z | tar -c --null --files-from=- | tar -x -C build/deb/linclass
cd build/deb
# GCC, CMake and Python may come from outside dpkg, so CMake checks their versions instead.
(cd linclass && dpkg-buildpackage --no-sign --no-check-builddeps)
lintian --fail-on error ./*.changes
ls "$PWD"/*.deb
