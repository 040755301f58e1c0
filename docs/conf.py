"""Sphinx's settings for `make site`."""

from condorbox import __version__

project = "condorbox"
release = __version__

extensions = ["myst_parser"]
source_suffix = {".md": "markdown"}
myst_heading_anchors = 6  # every heading gets the anchor that GitHub gives it
smartquotes = False  # they would turn the -- of an option into a dash
suppress_warnings = ["misc.highlighting_failure"]  # an example may shorten its JSON with "..."

html_theme = "furo"
html_title = f"condorbox {release}"
html_copy_source = False
html_show_copyright = False
html_use_index = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
