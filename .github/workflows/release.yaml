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
      # Built once, so that what is published is what was tested.
      - run: |
          python3 build.py --role init --tag candidate --debian-from registry
          docker save --output runtime.tar localhost/condorbox/init:candidate
      - uses: actions/upload-artifact@v4
        with: { name: runtime, path: runtime.tar, retention-days: 1 }

  test:
    needs: runtime
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        base:
          - centos:centos7
          - almalinux:9
          - ubuntu:22.04
          - ubuntu:24.04
          - alpine:3
          - tensorflow/tensorflow:latest-gpu
    env:
      BASE: ${{ matrix.base }}
      CONDORBOX_TEST_RUNTIME: localhost/condorbox/init:candidate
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
          echo "REPOSITORY=$host/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
          docker login "$host" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          helm registry login "$host" --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
      # The dated tag never moves, and is the chart's default. The plain one follows the rebuilds.
      - name: Push the images and the chart
        run: |
          docker load --input runtime.tar
          version=${RELEASE#v} day=$(date -u +%Y%m%d)
          for tag in "$version-$day" "$version"; do
            python3 build.py --runtime localhost/condorbox/init:candidate --debian-from registry \
              --repository "$REPOSITORY" --tag "$tag" --push
          done
          TAG="$version-$day" yq -i '.image.repository = strenv(REPOSITORY) | .image.tag = strenv(TAG)' charts/condorbox/values.yaml
          helm package charts/condorbox --version "$version+$day"
          helm push condorbox-*.tgz "oci://$REPOSITORY/charts"
