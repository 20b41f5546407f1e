# Builds, checksums and uploads the archive of the command, for a tag such as `v0.1.0`.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  archive:
    runs-on: ubuntu-24.04
    # Debian 12 has LLVM 22, and a C library that is old enough. `dist` checks what the binary needs.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Check that `cargo binstall` will find this release
        run: |
          grep -Fx "repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" Cargo.toml
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      - name: Check that the packaged crates install and work
        run: cargo xtask build && cargo xtask install-check packages

      - name: Build and pack
        run: cargo xtask dist

      - uses: actions/upload-artifact@v4
        with:
          name: archive
          path: target/dist/*.tar.gz*
          if-no-files-found: error

  release:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: archive

      - name: Check and upload
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz ./*.sha256
