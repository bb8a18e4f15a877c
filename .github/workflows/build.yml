name: Build and test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu # or Linux would get the far larger CUDA build
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install torch==2.13.0 pyinstaller --editable ".[dev]"
      - name: Install Qt's and GDAL's system packages
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          python -m rangescope_app.window.requirements | xargs sudo apt-get install -y fonts-dejavu-core gdal-bin
      - run: ruff check . && ruff format --check . && mypy && lint-imports
        if: runner.os == 'Linux'
      - run: pytest
      - run: python packaging/check.py wheel
      - run: python packaging/check.py frozen
      # An archive keeps the links and permissions that an uploaded folder would lose.
      - run: tar -czf "dist/rangescope-$RUNNER_OS.tar.gz" -C dist rangescope
      - uses: actions/upload-artifact@v4
        with:
          name: rangescope-${{ runner.os }}
          path: |
            dist/*.whl
            dist/*.tar.gz
