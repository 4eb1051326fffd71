name: CI
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: bash .ci/run rust package

  action:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - id: kit
        uses: ./
        with:
          start: a2a-tck serve
          target: http://localhost:9999
          args: --strict
      - run: jq --exit-status '.results | length > 0' "$REPORT"
        env:
          REPORT: ${{ steps.kit.outputs.report }}
