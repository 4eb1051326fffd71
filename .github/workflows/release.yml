# A tag such as v0.1.0 makes a draft release, with a binary, a wheel and an npm package for each platform.
name: Release
on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/${{ matrix.target }}/release/a2a-tck${{ matrix.suffix }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      # On Linux this builds against an old glibc, which serves the plain binary too.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels
      - name: Check the binary
        run: |
          test "$("$BINARY" --version)" = "a2a-tck ${GITHUB_REF_NAME#v}"
          "$BINARY" --fixture
          # On Windows this is npm.cmd. It runs and makes no call, which gives no verdict.
          "$BINARY" client -- npm --version || test $? = 3
      - name: Pack it
        run: |
          name=a2a-tck-$GITHUB_REF_NAME-$TARGET
          mkdir dist "$name"
          cp "$BINARY" LICENSE README.md "$name"
          tar -czf "dist/$name.tar.gz" "$name"
          cp wheels/*.whl dist
          bash packages/npm/pack dist "$BINARY"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  release:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: |
          bash packages/npm/pack dist
          cd dist
          sha256sum a2a* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes --verify-tag a2a* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
