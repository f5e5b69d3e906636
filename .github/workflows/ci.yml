name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # The system libraries, clang-format-22, clang-tidy-22 and libabigail come from this release.
    container: debian:bookworm
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends build-essential bzip2 ca-certificates curl git
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install GCC 16, CMake 4.4 and Python 3.14 and 3.15
        run: .github/install-toolchain.sh /opt/toolchain >> "$GITHUB_PATH"
      - uses: actions/setup-go@v6
        with:
          go-version: "1.27"
          cache: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.100"
          components: clippy, rustfmt
      - run: .ci/run
