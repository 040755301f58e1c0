"""Write users' text into HTCondor's config so that it stays text.

A macro starts with $ and then a bracket or a name. So both functions close the quotes after each $, and reopen them.
"""

from collections.abc import Mapping


def string(text: str) -> str:
    """A ClassAd string, as a config file spells it. The text has no backslash: see workaround_backslashes.py."""
    quoted = '"' + text.replace('"', '\\"').replace("$", '$", "') + '"'
    return f"strcat({quoted})" if "$" in text else quoted


def variables(pairs: Mapping[str, str]) -> str:
    """The inside of an environment in HTCondor's double-quoted syntax."""
    texts = (f"{name}={value}".replace("'", "''").replace('"', '""') for name, value in pairs.items())
    return " ".join("'" + text.replace("$", "'$'") + "'" for text in texts)
