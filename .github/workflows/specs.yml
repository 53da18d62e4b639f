# One job for each target's specs, and one that compares costs with the committed baseline.
# For another crate, see docs/regression.md.
name: specs

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  specs:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        target: [avr, i686, x86_64, s390x]
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y cmake libclang-dev
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --test e2e -- "$TARGET::"
        env:
          TARGET: ${{ matrix.target }}

  regression:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: sudo apt-get update && sudo apt-get install -y cmake libclang-dev
      - uses: Swatinem/rust-cache@v2
      - run: cargo run --bin spillcheck -- bench --quiet --markdown summary.md --html report.html
      - if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        run: cat summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: regression-report
          path: report.html
