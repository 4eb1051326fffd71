#!/usr/bin/env bash
# Runs the kit with the action's inputs. They arrive as variables, so none is read as shell code.
set -euo pipefail

folder=$(mktemp -d "$RUNNER_TEMP/a2a-tck-run.XXXXXX")
options=(--add-report "json=$folder/report.json")
[[ -z $INPUT_TARGET ]] || options+=(--target "$INPUT_TARGET")
[[ -z $INPUT_START ]] || options+=(--start "$INPUT_START")
[[ -z $INPUT_BASELINE ]] || options+=(--baseline "$INPUT_BASELINE")

# xargs follows quotes, and expands nothing.
if [[ $INPUT_ARGS == *[![:space:]]* ]]; then
  xargs printf '%s\0' <<<"$INPUT_ARGS" >"$folder/args" || exit 2
  while IFS= read -r -d '' word; do options+=("$word"); done <"$folder/args"
fi

code=0
a2a-tck "${options[@]}" || code=$?
printf 'exit-code=%s\nreport=%s\n' "$code" "$folder/report.json" >>"$GITHUB_OUTPUT"
exit "$code"
