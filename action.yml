name: pairbench
description: Fail a pull request that makes your Python project slower.
branding:
  icon: activity
  color: blue

inputs:
  base:
    description: >-
      The commit, branch or tag to compare with. By default, the commit where the checkout left the
      branch that it is to be merged into; for a push to that branch, the commit before the push.
    default: ""
  affected:
    description: With "true", measure only the benchmarks that the change can reach.
    default: "false"
  comment:
    description: >-
      With "true", keep one comment with the verdicts on the pull request. This needs the permission
      `pull-requests: write`. For pull requests from forks, use the action in action/comment.
    default: "false"
  label:
    description: >-
      The label with which someone who has write access accepts a pull request's slowdowns. To read
      it, the job needs the permissions `pull-requests: read` and `actions: read`.
    default: pairbench-accept
  suite:
    description: Files or folders of pytest benchmarks or pyperf scripts, one on each line.
    default: ""
  tests:
    description: Files or folders of ordinary pytest tests to time, one on each line.
    default: ""
  imports:
    description: Modules whose import is timed, one on each line.
    default: ""
  commands:
    description: Shell commands to time, one on each line.
    default: ""
  memory:
    description: With "true", also judge the peak that each timed case allocates.
    default: "false"
  with:
    description: Requirements to install on both sides, one on each line.
    default: ""
  config:
    description: The path of asv.conf.json or pyproject.toml, if pairbench does not find it.
    default: ""
  repo:
    description: The path of the checkout to measure, where the asv config's "repo" is a URL.
    default: ""
  args:
    description: >-
      More arguments for `pairbench gate`, such as `--threshold 5% -b Sort`. Quotes group words;
      nothing is expanded or run.
    default: ""
  shard:
    description: Measure part I of N, written I/N.
    default: ""
  merge:
    description: With "true", measure nothing, and join the shards that earlier jobs uploaded.
    default: "false"
  name:
    description: Names the artifact, the cache and the comment. Each gate in one workflow needs its own.
    default: pairbench
  python:
    description: The interpreter (3.11 or later) that runs pairbench, and the default for the builds.
    default: python3

outputs:
  exit-code:
    description: pairbench's exit code.
    value: ${{ steps.judge.outputs.exit-code }}
  folder:
    description: The folder that holds run.json, summary.md, junit.xml and report.html.
    value: ${{ steps.prepare.outputs.folder }}

# Inputs reach the scripts only through the environment, so the shell never reads them as code.
runs:
  using: composite
  steps:
    - name: Install pairbench
      id: install
      shell: bash
      env:
        INPUT_PYTHON: ${{ inputs.python }}
      run: |
        "$INPUT_PYTHON" -m venv "$RUNNER_TEMP/pairbench-tool"
        "$RUNNER_TEMP/pairbench-tool/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Fetch the base
      id: prepare
      shell: bash
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_WITH: ${{ inputs.with }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_NAME: ${{ inputs.name }}
      run: |
        "$RUNNER_TEMP/pairbench-tool/bin/python" "$GITHUB_ACTION_PATH/action/steps.py" prepare

    - name: Ask who accepts a slowdown
      id: accept
      if: steps.prepare.outputs.merge != 'true'
      shell: bash
      env:
        INPUT_LABEL: ${{ inputs.label }}
        STEP_HEAD: ${{ steps.prepare.outputs.head }}
        STEP_TOKEN: ${{ github.token }}
      run: |
        "$RUNNER_TEMP/pairbench-tool/bin/python" "$GITHUB_ACTION_PATH/action/steps.py" accept

    - name: Restore the builds and traces
      id: cache
      if: steps.prepare.outputs.merge != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.builds }}
        key: ${{ steps.prepare.outputs.cache-key }}
        restore-keys: ${{ steps.prepare.outputs.cache-prefix }}

    # Only the first shard to end saves the builds, but each has traced cases of its own.
    - name: Restore this shard's traces
      id: traces
      if: inputs.shard != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.traces }}
        key: ${{ steps.prepare.outputs.artifact }}-${{ steps.prepare.outputs.cache-key }}
        restore-keys: ${{ steps.prepare.outputs.artifact }}-${{ steps.prepare.outputs.cache-prefix }}

    - name: Download the shards
      if: steps.prepare.outputs.merge == 'true'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ steps.prepare.outputs.shards }}

    # It runs the pull request's code, so it is not given the token.
    - name: Judge
      id: judge
      shell: bash
      env:
        INPUT_AFFECTED: ${{ inputs.affected }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_REPO: ${{ inputs.repo }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_TESTS: ${{ inputs.tests }}
        INPUT_IMPORTS: ${{ inputs.imports }}
        INPUT_COMMANDS: ${{ inputs.commands }}
        INPUT_MEMORY: ${{ inputs.memory }}
        INPUT_WITH: ${{ inputs.with }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        STEP_ACCEPTED: ${{ steps.accept.outputs.flags }}
        STEP_BASE: ${{ steps.prepare.outputs.base }}
        STEP_FOLDER: ${{ steps.prepare.outputs.folder }}
        STEP_SHARDS: ${{ steps.prepare.outputs.shards }}
      run: |
        exec "$RUNNER_TEMP/pairbench-tool/bin/python" "$GITHUB_ACTION_PATH/action/steps.py" judge

    - name: Upload the run
      if: always() && steps.prepare.outcome == 'success'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.folder }}
        if-no-files-found: ignore
        overwrite: true

    - name: Comment
      id: comment
      if: "!cancelled() && steps.prepare.outputs.comment == 'true'"
      shell: bash
      env:
        INPUT_NAME: ${{ inputs.name }}
        STEP_FOLDER: ${{ steps.prepare.outputs.folder }}
        STEP_TOKEN: ${{ github.token }}
      run: |
        "$RUNNER_TEMP/pairbench-tool/bin/python" "$GITHUB_ACTION_PATH/action/steps.py" comment

    # A step of its own, since actions/cache saves nothing after a red gate.
    - name: Save the builds and traces
      if: "!cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'"
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.builds }}
        key: ${{ steps.prepare.outputs.cache-key }}

    - name: Save this shard's traces
      if: "!cancelled() && steps.traces.outcome == 'success' && steps.traces.outputs.cache-hit != 'true'"
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.traces }}
        key: ${{ steps.prepare.outputs.artifact }}-${{ steps.prepare.outputs.cache-key }}
