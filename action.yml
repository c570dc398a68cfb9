name: Chartwright
description: Install the Chartwright CLI, and run it if there are arguments
branding: {icon: anchor, color: blue}

inputs:
  version:
    description: A release, such as v0.1.0, or latest
    default: latest
  args:
    description: The arguments, one on each line. No shell reads them.
    default: ""
  sha256:
    description: The checksum that the archive must have, besides the one in the release's checksums.txt
    default: ""
  releases-url:
    description: Where the releases are, for a mirror
    default: https://github.com/chartwright/chartwright/releases

outputs:
  path:
    description: The installed program, which is also on PATH
    value: ${{ steps.chartwright.outputs.path }}
  published:
    description: After run or publish, a JSON list of what was published, each with chart, version, destination and digest
    value: ${{ steps.chartwright.outputs.published }}
  chart:
    description: After run or publish, the last chart that was published, or nothing
    value: ${{ steps.chartwright.outputs.chart }}
  version:
    description: The version of that chart
    value: ${{ steps.chartwright.outputs.version }}
  proposals:
    description: After run, a JSON list of the open proposals, each with pull, url, title and charts
    value: ${{ steps.chartwright.outputs.proposals }}
  passed:
    description: After check, true or false
    value: ${{ steps.chartwright.outputs.passed }}
  charts:
    description: After check, a JSON list of the changed charts' verdicts
    value: ${{ steps.chartwright.outputs.charts }}

runs:
  using: composite
  steps:
    - id: chartwright
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/action.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SHA256: ${{ inputs.sha256 }}
        INPUT_RELEASES_URL: ${{ inputs.releases-url }}
