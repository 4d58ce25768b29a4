#!/usr/bin/env bash
# The one step of action.yml. Its inputs come as variables, so that no text of a user's becomes code.
set -euo pipefail

# cuvet gets an environment of its own, so that the job's packages stay as they are.
if [ -n "${INPUT_INSTALL:-}" ]; then
  tools=$(mktemp -d "${RUNNER_TEMP:-/tmp}/cuvet.XXXXXX")
  python=$(command -v python3 || command -v python)
  "$python" -m venv "$tools"
  if [ -d "$tools/Scripts" ]; then tools+=/Scripts; else tools+=/bin; fi
  "$tools/python" -m pip install -q -- "$INPUT_INSTALL"
  cuvet=$tools/cuvet
fi

# Prints the lines of a text that are not blank, without the spaces around them.
lines_of() { sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d' <<<"$1"; }

paths=()
while IFS= read -r pattern; do
  matches=$(compgen -G "$pattern") || { echo "cuvet: no file matches $pattern" >&2 && exit 2; }
  while IFS= read -r path; do paths+=("$path"); done <<<"$matches"
done < <(lines_of "${INPUT_PATHS:-}")

summary=(--markdown "${GITHUB_STEP_SUMMARY:-/dev/null}")
options=("${summary[@]}")
while IFS= read -r gpu; do options+=("--gpu=$gpu"); done < <(lines_of "${INPUT_GPUS:-}")
[ -z "${INPUT_DRIVER:-}" ] || options+=("--driver=$INPUT_DRIVER")
[ -z "${INPUT_SARIF:-}" ] || options+=("--sarif=$INPUT_SARIF")
[ "${INPUT_VARIANT:-}" != true ] || options+=(--variant)

# Without a promise, check only lists the GPUs and passes, and that would be no gate.
if [ -z "${INPUT_GPUS:-}${INPUT_BASELINE:-}" ] && [ "${INPUT_VARIANT:-}" != true ] &&
  ! grep -qsE '^[[:space:]]*(gpus?|fleet)[[:space:]]*=' pyproject.toml; then
  echo "cuvet: name the GPUs that have to work, in the input gpus or in [tool.cuvet]" >&2 && exit 2
fi
if [ -n "${INPUT_BASELINE:-}" ] && ((${#paths[@]} != 1)); then
  echo "cuvet: baseline is compared with one file, so paths has to name exactly one" >&2 && exit 2
fi

status=0
"${cuvet:-cuvet}" check "${options[@]}" ${paths[@]+-- "${paths[@]}"} || status=$?
if [ -n "${INPUT_BASELINE:-}" ]; then
  "${cuvet:-cuvet}" diff "${summary[@]}" -- "$INPUT_BASELINE" "${paths[0]}" || status=$?
fi
exit $status
