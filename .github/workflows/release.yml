name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test-linux:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95-bookworm
      # For the tests with network namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  test-windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo test --locked --workspace --features steam,eos

  linux:
    needs: [test-linux, test-windows]
    runs-on: ubuntu-24.04
    # Debian 12's glibc is the oldest that the packages are to run on.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: packaging/build
        env:
          DEBEMAIL: ${{ vars.DEBEMAIL }}
      - run: packaging/check
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: test "$(target/release/partyline --version)" = "partyline ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: target/packages/*

  windows:
    needs: [test-linux, test-windows]
    runs-on: windows-2022
    defaults:
      run:
        shell: bash
    env:
      # So that players need no Visual C++ runtime.
      RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: packaging/build
      - run: packaging/check windows
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: target/packages/*

  publish:
    if: github.ref_type == 'tag'
    needs: [linux, windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --title "Partyline $GITHUB_REF_NAME" ./*
        env:
          GH_TOKEN: ${{ github.token }}
