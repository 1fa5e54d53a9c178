name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Lint, check the wheel, test
        run: bash .ci/run
      - name: Demo with relaxed gates
        run: >-
          .venv/bin/tallyproof demo --summary "$GITHUB_STEP_SUMMARY"
          --min-field-accuracy 0 --max-locale-delta 1 --max-money-error-rate 1
