site_name: meu
site_description: Optimal sample sizes and optimal stopping rules
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: null
            extensions: [tools/api_docstrings.py]
            filters: ["!^_", "^__init__$", "!^on_"]
            heading_level: 2
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_if_no_docstring: true
            show_root_toc_entry: false
            show_source: false

nav:
  - index.md
  - Guides:
      - sizing-a-study.md
      - simulated-models.md
      - bandits.md
      - participants.md
      - live-experiments.md
      - embedding.md
  - What can be solved:
      - solvers.md
      - limits.md
  - Beliefs and utilities:
      - one-option.md
      - normal.md
      - finite.md
      - dirichlet.md
      - risk.md
  - Other problems:
      - choice.md
      - hypothesis-tests.md
      - stopping-problems.md
      - monotone.md
      - decision-tables.md
  - Participants' data:
      - log-layouts.md
      - fitting.md
      - simulating.md
  - Commands, files and figures:
      - command-line.md
      - problem-files.md
      - saving.md
      - policy-format.md
      - plots.md
  - Why to trust it:
      - mathematics.md
      - differences.md
      - special-functions.md
      - performance.md
  - API reference:
      - api/meu.md
      - api/behavior.md
      - api/voi.md
      - api/special.md
      - api/plot.md
  - The project:
      - contributing.md
      - testing.md
      - wheels.md
      - credits.md
