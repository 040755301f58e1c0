# Lint, type-check and run the quick tests, as .ci/run does on any machine.
name: check

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # The tests build their bases from Debian's packages, so they run as root in Debian, on the runner's engine.
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0, persist-credentials: false }
      - uses: mamba-org/setup-micromamba@v2
        with: { micromamba-binary-path: "${{ runner.temp }}/micromamba", init-shell: none }
      - run: |
          docker run --rm --privileged --network host --workdir "$PWD" \
            --volume "$PWD:$PWD" --volume /tmp:/tmp --volume /root/.cache:/root/.cache \
            --volume /var/run/docker.sock:/var/run/docker.sock \
            --volume "$RUNNER_TEMP/micromamba:/usr/local/bin/micromamba:ro" debian:stable sh -ec '
              apt-get update -qq
              apt-get install -y -qq ca-certificates docker-buildx docker-cli docker-compose git python3-venv
              git config --global --add safe.directory "$PWD"
              .ci/run'
