# Test the images on the real bases, then publish them and the chart under this repository's name.
name: release

on:
  push:
    tags: ["v*"]
  schedule:
    - cron: "17 4 * * 1" # the latest release again, for Debian's security fixes
  workflow_dispatch:

permissions:
  contents: read

concurrency: release

jobs:
  runtime:
    runs-on: ubuntu-24.04
    outputs:
      release: ${{ steps.choose.outputs.release }}
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - id: choose
        run: |
          release=$(git describe --tags --abbrev=0 --match 'v*')
          git checkout "$release"
          echo "release=$release" >>"$GITHUB_OUTPUT"
      # Built once, so that what is published is what was tested. Only the weekly run leaves Debian's snapshot.
      - env:
          REFRESH: ${{ github.event_name == 'schedule' && '--refresh' || '' }}
        run: |
          for architecture in amd64 arm64; do
            python3 build.py --role init --platform "linux/$architecture" --tag "candidate-$architecture" \
              --debian-from registry ${REFRESH:+"$REFRESH"}
          done
          docker save --output runtime.tar localhost/condorbox/init:candidate-{amd64,arm64}
      - uses: actions/upload-artifact@v4
        with: { name: runtime, path: runtime.tar, retention-days: 1 }

  test:
    needs: runtime
    runs-on: ${{ matrix.architecture == 'arm64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    strategy:
      fail-fast: false
      matrix:
        architecture: [amd64, arm64]
        base:
          - debian:forky-slim
          - centos:centos7
          - almalinux:9
          - ubuntu:22.04
          - ubuntu:24.04
          - alpine:3
          - nvidia/cuda:12.3.2-runtime-ubuntu22.04
          - jupyter/base-notebook:latest
          - rocker/r-ver:latest
        include:
          - { architecture: amd64, base: "tensorflow/tensorflow:latest-gpu" }
          - { architecture: amd64, base: "pytorch/pytorch:latest" }
    env:
      BASE: ${{ matrix.base }}
      CONDORBOX_TEST_RUNTIME: localhost/condorbox/init:candidate-${{ matrix.architecture }}
    steps:
      - uses: actions/checkout@v4
        with: { ref: "${{ needs.runtime.outputs.release }}" }
      - uses: actions/download-artifact@v4
        with: { name: runtime }
      - run: |
          docker load --input runtime.tar
          docker pull "$BASE"
          make test ARGS="tests/images/test_roles.py --base $BASE"

  publish:
    needs: [runtime, test]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write
    env:
      RELEASE: ${{ needs.runtime.outputs.release }}
      HOST: ${{ vars.REGISTRY_HOST }}
      TOKEN: ${{ secrets.GITHUB_TOKEN }}
    steps:
      - uses: actions/checkout@v4
        with: { ref: "${{ needs.runtime.outputs.release }}" }
      - uses: actions/download-artifact@v4
        with: { name: runtime }
      - uses: azure/setup-helm@v4
      - name: Log in to GitHub's own registry
        run: |
          host=${HOST:?set the repository variable REGISTRY_HOST to the host of the GitHub container registry}
          echo "REPOSITORY=$host/$GITHUB_REPOSITORY" >>"$GITHUB_ENV"
          docker login "$host" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "$host" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      - run: |
          docker load --input runtime.tar
          .github/publish "$REPOSITORY" "$RELEASE" localhost/condorbox/init:candidate --debian-from registry

  # Built apart from its publishing, so that the packages that build it never hold the right to publish.
  site:
    needs: [runtime, publish]
    if: github.event_name != 'schedule' # the weekly run changes no page
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with: { ref: "${{ needs.runtime.outputs.release }}", persist-credentials: false }
      - run: make site
      - uses: actions/upload-pages-artifact@v3
        with: { path: site }

  # In the repository's settings, set the source of Pages to GitHub Actions, and let v* tags deploy to github-pages.
  publish-site:
    needs: site
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
