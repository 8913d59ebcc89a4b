# The recipe in docs/ci.md, for the pairs' default implementations.
name: Nightly benchmarks

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency: nightly-benchmarks

env:
  RESULTS: reports/results
  BRANCH: benchmark-results

jobs:
  measure:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: write
      pages: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      # These are the reference machine's. The branch has the runners' own.
      - run: rm -r "$RESULTS"

      - name: Restore the results
        run: |
          if git show-ref --quiet "origin/$BRANCH"; then
            git worktree add -b "$BRANCH" "$RESULTS" "origin/$BRANCH"
            echo "RANGE=NEW" >> "$GITHUB_ENV"
          else
            git worktree add --detach "$RESULTS"
            git -C "$RESULTS" switch --orphan "$BRANCH"
            echo "RANGE=HEAD" >> "$GITHUB_ENV"
          fi

      - name: Measure
        run: >-
          pairbench history "$RANGE" --steps 5 --refine --machine github --budget 2h
          --affected -b 'Default\.time_default'

      - name: Keep the results
        if: ${{ !cancelled() }}
        run: |
          git -C "$RESULTS" add --all -- . ':!*.run.gz'
          git -C "$RESULTS" diff --cached --quiet && exit
          git -C "$RESULTS" -c user.name=pairbench -c user.email= commit -m "Measure $GITHUB_SHA"
          git push origin "$BRANCH"

      - id: pages
        if: ${{ !cancelled() }}
        uses: actions/configure-pages@v5
      - name: Write the report
        if: ${{ !cancelled() }}
        env:
          SITE: ${{ steps.pages.outputs.base_url }}
        run: pairbench report "$RESULTS" --site-url "$SITE" -o "$RUNNER_TEMP/site"
      - if: ${{ !cancelled() }}
        uses: actions/upload-pages-artifact@v4
        with:
          path: ${{ runner.temp }}/site

  publish:
    needs: measure
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
