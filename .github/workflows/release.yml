# Builds a wheel and a plain binary for each platform, and tries the wheel on that platform.
# A tag that is `v` and the version in Cargo.toml attaches them to a draft release. Nothing is sent to a package index.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out dist

      - name: Install it, and run the example outside the checkout
        run: |
          python -m pip install --no-index --find-links dist reenact
          cd "$RUNNER_TEMP"
          reenact init example
          reenact run example/experiment.toml

      - name: Check the tag against the version
        if: github.ref_type == 'tag'
        run: test "$(reenact --version)" = "reenact ${GITHUB_REF_NAME#v}"

      - name: Pack the plain binary
        env:
          TARGET: ${{ matrix.target }}
        run: |
          python -m zipfile --extract dist/*.whl unpacked
          chmod +x unpacked/*.data/scripts/*
          mkdir assets
          cp dist/*.whl assets
          tar -czf "assets/reenact-$TARGET.tar.gz" -C unpacked/*.data/scripts .

      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: assets

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: assets
          merge-multiple: true

      - name: Attach them to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cd assets
          sha256sum ./reenact-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md." ./*
