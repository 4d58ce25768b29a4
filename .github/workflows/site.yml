name: site
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency: site
jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/make-site
        env:
          CUVET_SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}/blob/main
      - uses: actions/upload-pages-artifact@v3
        with: {path: build/site}
  publish:
    needs: build
    runs-on: ubuntu-24.04
    environment: github-pages
    permissions:
      pages: write
      id-token: write
    steps:
      - uses: actions/deploy-pages@v4
