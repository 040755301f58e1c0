"""Fill in the templates of images/."""

import re

import jinja2

from condorbox.images.sources import IMAGES


def quoted(text: str) -> str:
    """A Dockerfile string in which nothing expands."""
    return '"' + re.sub(r'([\\"$])', r"\\\1", text) + '"'


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(IMAGES), undefined=jinja2.StrictUndefined, trim_blocks=True
)
_TEMPLATES.filters["quoted"] = quoted


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(values).strip() + "\n"
