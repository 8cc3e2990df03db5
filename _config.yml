title: PAC-Bayes, Hands On
author: The pacnb developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, book/pacbook, pacnb, pacnb-notebooks, pacnb-results, tests, docs]

# The reader named below runs each chapter, and keeps its outputs while they are current.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath, deflist, smartquotes]

bibtex_bibfiles: [book/references.bib]

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - pacbook.site.extension
  config:
    nb_custom_formats:
      .ipynb: pacbook.site.reader.read
    nb_ipywidgets_js: {}
    nb_mime_priority_overrides: [[html, application/vnd.jupyter.widget-view+json, null]]
    myst_dmath_double_inline: true
    bibtex_default_style: plain
    autodoc_member_order: bysource
    autodoc_typehints: none
    bibtex_tooltips: false # a citation has a preview
    default_role: code
    html_use_index: false
    html_domain_indices: false
    html_theme_options:
      navbar_persistent: []
      use_download_button: true
      use_fullscreen_button: false
      home_page_in_toc: true
      pygments_light_style: a11y-high-contrast-light
      pygments_dark_style: a11y-high-contrast-dark
    html_context:
      default_mode: auto
