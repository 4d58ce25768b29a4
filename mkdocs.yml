site_name: cuvet
site_description: Will this CUDA program run on that GPU with that driver?
strict: true
use_directory_urls: false
hooks: [scripts/site_links.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: black}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: black}
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
nav:
  - index.md
  - Guides:
      - guides/install.md
      - guides/what-to-install.md
      - guides/conda.md
      - guides/extensions.md
      - guides/broken-environment.md
      - guides/slow-start.md
      - guides/ci-gate.md
      - guides/cluster.md
  - Concepts:
      - concepts/compatibility.md
      - concepts/verdicts.md
      - concepts/packages.md
      - concepts/containers.md
      - concepts/catalog.md
      - concepts/glossary.md
  - Reference:
      - reference/commands.md
      - reference/conventions.md
      - reference/reasons.md
      - reference/projects.md
      - reference/conda.md
      - reference/diagnosis.md
      - reference/run.md
      - reference/inputs.md
      - reference/fleets.md
      - reference/repair.md
      - reference/variants.md
      - reference/json.md
      - reference/python.md
      - reference/library.md
      - reference/limits.md
      - reference/benchmarks.md
