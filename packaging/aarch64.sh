#!/usr/bin/env bash
# Cross-compiles for aarch64 in build/aarch64 and runs the tests under qemu.
# usage: aarch64.sh [CTEST_ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."
sysroot=$PWD/build/aarch64-sysroot
packages=(libc6-dev libgcc-12-dev libopenblas-pthread-dev liblapacke-dev zlib1g-dev libjansson-dev
    libcsv-dev libcmocka-dev)

# apt works on a state of its own here, so the system's packages and lists stay as they are.
make_sysroot() {
    local work=$sysroot.partial package link
    local root=$work/root
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$work" -o "Dir::State::status=$work/status" -o "Dir::Cache=$work"
        -o "APT::Sandbox::User=$(id -un)")
    rm -rf "$work"
    mkdir -p "$work"/{lists,archives}/partial "$root/usr/lib"
    touch "$work/status"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends "${packages[@]}"

    ln -s usr/lib "$root/lib"
    for package in "$work"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
    done
    find "$root" -lname '/*' | while read -r link; do
        ln -sfnr "$root$(readlink "$link")" "$link"
    done
    # The links that update-alternatives would make.
    local lib=$root/usr/lib/aarch64-linux-gnu
    ln -sfr "$lib"/openblas-pthread/*.so* "$lib"
    ln -sfr "$lib"/openblas-pthread/pkgconfig/*.pc "$lib/pkgconfig"
    ln -sf blas-openblas.pc "$lib/pkgconfig/blas.pc"
    ln -sf lapack-openblas.pc "$lib/pkgconfig/lapack.pc"
    echo "${packages[*]}" >"$root/packages"
    rm -rf "$sysroot"
    mv "$root" "$sysroot"
    rm -rf "$work"
}

grep -qsxF "${packages[*]}" "$sysroot/packages" || make_sysroot
cmake --preset aarch64 --log-level=WARNING >/dev/null
cmake --build --preset aarch64
ctest --preset aarch64 --parallel "$(nproc)" --no-tests=error "$@"
