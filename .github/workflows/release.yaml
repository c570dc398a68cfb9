name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

jobs:
  # Chartwright then proposes the chart's release: see .github/chartwright.yaml.
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean --timeout 80m
        env:
          GITHUB_TOKEN: ${{ github.token }}
