name: catalog
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: write
  pull-requests: write
jobs:
  refresh:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 180
    steps:
      - run: apt-get update -qq && apt-get install -qq -y git gh ca-certificates python3-pip python3-packaging
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/run --version
      - run: scripts/make-catalog.py --work build/catalog --reuse catalog/releases.catalog
      # A pull request that a workflow opens starts no other workflow, so the tests run here.
      - run: scripts/test
      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git diff --quiet && exit 0
          git switch -c "catalog-$GITHUB_RUN_ID"
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit -am "Refresh the catalog"
          git push -u origin HEAD
          gh pr create --fill
