name: release
on:
  push:
    tags: ["v*"]
  schedule:
    - cron: "17 3 * * 2"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        platform: [x86_64, aarch64, windows]
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update -qq && apt-get install -qq -y git curl bzip2 ca-certificates
      - uses: actions/checkout@v4
      - if: github.ref_type == 'tag'
        name: The tag is the version
        run: grep -F "project(cuvet VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - run: scripts/release ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist/*
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - {platform: x86_64, runner: ubuntu-24.04}
          - {platform: aarch64, runner: ubuntu-24.04-arm}
          - {platform: windows, runner: windows-2022}
    runs-on: ${{ matrix.runner }}
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: actions/download-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
      - run: python -m pip install pytest dist/*.whl
      - run: python -m pytest tests/installed
  publish:
    if: github.event_name == 'push'
    needs: try
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
      - run: mkdir wheels && cp dist/*.whl wheels
      - uses: pypa/gh-action-pypi-publish@release/v1
        with: {packages-dir: wheels}
