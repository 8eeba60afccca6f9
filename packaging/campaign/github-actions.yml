# Runs a campaign as four shards, and joins them. Copy it to .github/workflows in a clone of brokerlab. In another
# repository, change both steps named "Install brokerlab". See docs/reference/explore.md.
name: Campaign

on: workflow_dispatch

permissions:
  contents: read

env:
  SCENARIO: failover
  SEEDS: "20000"

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      # A finding in one shard must not cancel the others.
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install brokerlab
        run: go install ./cmd/brokerlab
      - name: Search
        run: brokerlab explore "$SCENARIO" --seeds "$SEEDS" --shard "$SHARD/$SHARDS" --out out/shard
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: out/shard
          overwrite: true

  merge:
    needs: shard
    # It also runs after a shard has failed, to report that shard's findings or its absence.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install brokerlab
        run: go install ./cmd/brokerlab
      - uses: actions/download-artifact@v6
        with:
          pattern: shard-*
          path: out/shards
      - name: Merge
        run: brokerlab explore --merge out/shards/* --out out/merged
      - uses: actions/upload-artifact@v5
        if: ${{ !cancelled() }}
        with:
          name: campaign
          path: out/merged
          overwrite: true
