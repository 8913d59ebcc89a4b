name: pairbench
description: Fail a pull request that makes an asv benchmark worse, even on a noisy runner.
branding:
  icon: activity
  color: blue

inputs:
  base:
    description: >-
      The commit, branch or tag to compare with. By default, the commit where the checkout left the
      branch that it is to be merged into; for a push to that branch, the commit before the push.
    default: ""
  config:
    description: The path of asv.conf.json, if pairbench does not find it.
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
    description: Names the artifact and the cache. Each gate in one workflow needs its own.
    default: pairbench
  python:
    description: The interpreter (3.11 or later) that runs pairbench, and asv's default Python.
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
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_NAME: ${{ inputs.name }}
      run: |
        "$RUNNER_TEMP/pairbench-tool/bin/python" "$GITHUB_ACTION_PATH/action/steps.py" prepare

    - name: Restore the builds
      id: cache
      if: inputs.merge != 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.prepare.outputs.builds }}
        key: ${{ steps.prepare.outputs.cache-key }}
        restore-keys: ${{ steps.prepare.outputs.cache-prefix }}

    - name: Download the shards
      if: inputs.merge == 'true'
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.name }}-shard-*
        path: ${{ steps.prepare.outputs.shards }}

    - name: Judge
      id: judge
      shell: bash
      env:
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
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

    # A step of its own, since actions/cache saves nothing after a red gate.
    - name: Save the builds
      if: "!cancelled() && steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'"
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.builds }}
        key: ${{ steps.prepare.outputs.cache-key }}
