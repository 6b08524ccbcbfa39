name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, python: "3.11" }
          - { os: ubuntu-24.04-arm, python: "3.13" }
          - { os: macos-15, python: "3.12" }
          - { os: windows-2025, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      GCN_RUNNER_DATA: ${{ github.workspace }}/outputs/data
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        run: python -m pip install -e '.[dev]'
      - name: Lint
        if: matrix.os == 'ubuntu-24.04'
        run: |
          ruff check
          ruff format --check
          mypy
          lint-imports --no-cache
      - name: Download the citation graphs, and train on one
        run: |
          gcn-run experiment=table1
          gcn-run model=cheb K=3
      - name: Test
        # With CI unset, a test on a graph that gcn-run does not download is skipped.
        run: CI='' python -m pytest -n auto
