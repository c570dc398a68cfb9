name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      # Ubuntu otherwise denies Chromium the namespaces of its sandbox.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        env:
          # Everything but the reference data, which is not in the repository.
          CHARTWRIGHT_TEST_REQUIRE: helm,helm4,weed,docker-registry,postgres,chromium,cosign,helm-docs,actionlint

  postgres:
    runs-on: ubuntu-latest # its image has Postgres's programs
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test -timeout 20m ./internal/e2e/scenario/...
        env:
          CHARTWRIGHT_TEST_DATABASE: postgres
          CHARTWRIGHT_TEST_REQUIRE: postgres

  race:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test -race -timeout 30m ./internal/e2e/scenario/...

  platforms:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      matrix:
        include:
          - {os: darwin, arch: arm64}
          - {os: windows, arch: amd64}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go build ./cmd/chartwright
        env:
          GOOS: ${{ matrix.os }}
          GOARCH: ${{ matrix.arch }}
