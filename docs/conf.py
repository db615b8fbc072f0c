"""The manual as a site: `make site`. The README is its front page, and gives the menu's order."""

import re

project = "kerasrl"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "docs/*.rst"]
myst_heading_anchors = 3
html_theme, html_title = "furo", project
html_show_copyright = html_copy_source = False
default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"


def add_menu(app, name, source):
    if name == root_doc:
        pages = re.findall(r"\]\((docs/[\w-]+)\.\w+\)", source[0].partition("## Docs")[2])
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", *pages, "CHANGELOG", "```"])


def setup(app):
    app.connect("source-read", add_menu)
