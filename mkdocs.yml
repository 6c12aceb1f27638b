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
            docstring_style: numpy
            docstring_options: {warnings: false}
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
  - Design a study:
      - sizing-a-study.md
      - simulated-models.md
      - hypothesis-tests.md
      - bandits.md
  - Study people:
      - participants.md
      - log-layouts.md
      - fitting.md
      - simulating.md
  - Use a rule:
      - live-experiments.md
      - saving.md
      - embedding.md
  - State a problem:
      - beliefs.md
      - choice.md
      - stopping-problems.md
      - decision-tables.md
      - monotone.md
  - Reference:
      - solvers.md
      - limits.md
      - command-line.md
      - problem-files.md
      - plots.md
      - policy-format.md
      - special-functions.md
      - mathematics.md
      - differences.md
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
