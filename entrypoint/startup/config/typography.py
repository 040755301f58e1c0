"""What editors and web pages put into text that was meant to be plain."""

import re
import unicodedata

_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'"""
# Unusual spaces, invisible marks and curly quotes, except the one that is also an apostrophe.
_ODD = "[\u00a0\u00ad\u2000-\u200f\u2018\u201c-\u201e\u2028\u2029\u202f\u2060\u3000\ufeff]"


def unquoted(text: str) -> str:
    """With its quoted parts left empty, since those may hold anything."""
    return re.sub(_QUOTED, '""', text)


def odd_character(text: str) -> str | None:
    """The cause and the fix, if there is one outside quotes."""
    if not (found := re.search(_ODD, unquoted(text))):
        return None
    name = f"U+{ord(found[0]):04X} ({unicodedata.name(found[0]).lower()})"
    return f"has the character {name}. Type it again, with plain spaces and quotes"
