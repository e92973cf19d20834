name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    # The Makefile installs Debian's packages. Ubuntu's chromium is only a wrapper for a snap.
    container:
      image: debian:12
      options: --init --shm-size=1g
    timeout-minutes: 30
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make python3
      - uses: actions/checkout@v4
      - run: make test
