name: Test and bundle

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python run check

  test:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python run test

  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle needs the glibc that it was built with, so this Ubuntu is an old one.
        system: [ubuntu-22.04, windows-2025, macos-15]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python run bundle
      - name: Try the bundle on a virtual screen
        if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum python run test tests/bundle
      - name: Try the bundle
        if: runner.os != 'Linux'
        run: python run test tests/bundle
      - uses: actions/upload-artifact@v6
        with:
          name: Layerscope-${{ runner.os }}
          path: dist/Layerscope-*
          compression-level: 0
          if-no-files-found: error
