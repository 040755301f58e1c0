# Copy this to .github/workflows/, and set the repository's variable MINI_IMAGE to a mini image that you have pushed.
name: Tests with HTCondor
on: [push, pull_request]
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      MINI: ${{ vars.MINI_IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - run: docker build --build-arg MINI --tag tests .
      - run: docker run --name tests tests
      - name: Show HTCondor's logs
        if: failure()
        run: docker cp --follow-link tests:/var/log/condor logs && tail -n 100 logs/*
