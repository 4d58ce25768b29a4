name: cuvet
description: Fail if a wheel, binary or lock file will not run on the GPUs that you support
branding: {icon: check-circle, color: green}
inputs:
  paths:
    description: Wheels, binaries or a lock file, one path or pattern to a line. Default, those of [tool.cuvet]
  gpus:
    description: The GPUs that have to work, one to a line. Default, those of [tool.cuvet]
  driver:
    description: The oldest driver that has to work
  variant:
    description: With true, each wheel's variant.json is checked against its bytes too
    default: "false"
  baseline:
    description: The saved facts of the last release. The step fails if a GPU was lost since then
  sarif:
    description: A file to write the findings to, for code scanning
  install:
    description: What pip is given to install cuvet
    default: cuvet==0.2.0
runs:
  using: composite
  steps:
    - shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_GPUS: ${{ inputs.gpus }}
        INPUT_DRIVER: ${{ inputs.driver }}
        INPUT_VARIANT: ${{ inputs.variant }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_INSTALL: ${{ inputs.install }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action.sh"
