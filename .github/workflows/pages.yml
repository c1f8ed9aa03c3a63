# Publishes _build/html, and nothing else, to GitHub Pages.
# Switch it on once: Settings > Pages > Source: GitHub Actions.
name: Publish the site

on:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: false

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
      - name: Install
        # A course's requirements.txt names its own copy of oobtools. The project's repository holds the source.
        run: |
          python -m pip install -r requirements.txt
          if [ -d oobtools ]; then python -m pip install --no-deps .; fi
      - uses: actions/cache@v5
        with:
          path: ~/.cache/oobtools
          key: browser-python-${{ hashFiles('vendor/*.whl', 'oobtools/site/lite/*') }}
      - name: Build
        # The runner comes with npm, which --lite needs, and with Chrome, which --pdf needs.
        run: oobtools build --lite --pdf
        env:
          OOBTOOLS_CHROMIUM: google-chrome
      - uses: actions/upload-pages-artifact@v5
        # This leaves out dot files. Only a site served from a branch needs .nojekyll, since Jekyll doesn't run here.
        with:
          path: _build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
