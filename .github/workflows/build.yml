# On a tag: the wheels, the archives of the command and the editor's extension, as artifacts. Nothing is published.
name: build

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  binaries:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The commands for Linux are built on the oldest runner, since they need its C library or a later one.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.95"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Build and pack the command
        run: |
          cargo build --release --locked --package situa-cli --target "$TARGET"
          mkdir dist "situa-$TARGET"
          cp README.md CHANGELOG.md LICENSE-* "situa-$TARGET"
          cp -R docs "situa-$TARGET"
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release/situa.exe" "situa-$TARGET"
            7z a "dist/situa-$TARGET.zip" "situa-$TARGET"
          else
            cp "target/$TARGET/release/situa" "situa-$TARGET"
            tar czf "dist/situa-$TARGET.tar.gz" "situa-$TARGET"
          fi
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: "1.95"
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out dist
      - name: Run the main job with both
        run: |
          "situa-$TARGET/situa" compare examples/mine-and-lake/mine-and-lake.situa --report archive.html
          pip install dist/*.whl
          situa compare examples/mine-and-lake/mine-and-lake.situa --report wheel.html
      - uses: actions/upload-artifact@v4
        with:
          name: situa-${{ matrix.target }}
          path: dist

  sources:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: npm run vsix && mv ./*.vsix ../../dist
        working-directory: editors/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: situa-sources-and-extension
          path: dist
