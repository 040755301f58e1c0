"""Take a ClassAd expression apart, which the bindings cannot."""

import re
from itertools import pairwise

_TOKENS = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|&&|\|\||=\?=|\?:|[][(){}?]""")


def split(expression: str) -> list[str]:
    """The parts that must all be true for it to be."""
    text, depth = expression.strip(), 0
    outer = []  # the tokens that are in no brackets
    for token in _TOKENS.finditer(text):
        depth -= token[0] in ")]}"
        outer += [token] if depth == 0 else []
        depth += token[0] in "([{"
    kinds = [token[0] for token in outer]
    if kinds == ["(", ")"] and text[0] == "(" and text[-1] == ")":
        return split(text[1:-1])
    if "&&" not in kinds or "||" in kinds or "?" in kinds:
        return [text]
    cuts = [-2, *(token.start() for token in outer if token[0] == "&&"), len(text)]
    return [part for start, end in pairwise(cuts) for part in split(text[start + 2 : end])]
