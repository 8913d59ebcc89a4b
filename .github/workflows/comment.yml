name: Benchmark comment

# This runs the default branch's code, with a token that a fork's own run does not get.
on:
  workflow_run:
    workflows: [Benchmarks]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

concurrency:
  group: comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # The default branch, for the action itself. Never give this a `ref` from the pull request.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./action/comment
