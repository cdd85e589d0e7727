name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # Debian 12's glibc is the oldest that the packages are to run on.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: packaging/build
      - run: packaging/check
      - name: The tag names the version
        if: github.ref_type == 'tag'
        run: test "$(target/release/partyline --version)" = "partyline ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: target/packages/*

  windows:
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
      - name: The archive's program runs
        run: |
          7z x -ounpacked target/packages/*.zip
          cd unpacked/*/
          ./partyline.exe sim --minutes 1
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
