name: A2A conformance
description: Checks that an agent follows the Agent2Agent (A2A) protocol
branding:
  icon: check-circle
  color: green

inputs:
  target:
    description: The agent's URL. Without it, a2a-tck.toml has to give one
  start:
    description: A shell command that starts the agent, which is stopped at the end
  baseline:
    description: A file of known findings, which then pass
  args:
    description: Further options. Quotes group words, and nothing is expanded
  working-directory:
    description: The folder that holds a2a-tck.toml, and that paths start from
    default: .

outputs:
  exit-code:
    description: 0 passed, 1 failed, 2 bad usage or file, 3 no verdict
    value: ${{ steps.check.outputs.exit-code }}
  report:
    description: The path of the JSON report
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: release
      name: Download the release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        echo "$RUNNER_TEMP/a2a-tck/bin" >>"$GITHUB_PATH"
        bash "$GITHUB_ACTION_PATH/.github/action/download.sh"

    - id: source
      name: Identify the kit's source and the runner's image
      if: steps.release.outputs.installed != 'true'
      shell: bash
      # `hashFiles` sees only the workspace, and an action is unpacked outside it. A program needs
      # the C library that it was built with, and a job's container has its own, whatever ImageOS is.
      run: |
        cd "$GITHUB_ACTION_PATH"
        files=$(find Cargo.* tck scenarios schemas fixture-server -type f | sort | git hash-object --stdin-paths)
        hash=$({ echo "$files"; cat /etc/os-release 2>/dev/null || true; } | git hash-object --stdin)
        echo "key=a2a-tck-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$hash" >>"$GITHUB_OUTPUT"

    - id: cache
      if: steps.release.outputs.installed != 'true'
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/a2a-tck
        key: ${{ steps.source.outputs.key }}

    - id: build
      name: Build the kit
      if: steps.release.outputs.installed != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Outside the workspace, so that its toolchain file and Cargo settings do not apply.
      working-directory: ${{ runner.temp }}
      run: cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root a2a-tck

    # Saved before the check, so that a failing agent does not cost a build on each run.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/a2a-tck
        key: ${{ steps.source.outputs.key }}

    - id: check
      name: Check the agent
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_START: ${{ inputs.start }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/check.sh"
