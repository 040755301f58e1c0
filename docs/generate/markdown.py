"""The pieces of Markdown that the reference pages are made of."""

import re

# In plain text: a `code span`, or else an --option, a $VARIABLE, {} or a ~/path.
_CODE = re.compile(r"(`[^`]+`|(?<![\w-])--[a-z][\w-]*|\$[A-Z_]+|\{\}|~(?:/[\w/.-]*\w)?)")


def blocks(*parts):
    """Headings, paragraphs and tables, with an empty line between them. Empty parts are left out."""
    return "\n\n".join(part for part in parts if part)


def table(header, rows):
    """A table, or nothing if there are no rows."""
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) if lines[1:] else ""


def code_block(language, text):
    return f"```{language}\n{text}\n```"


def prose(text):
    """Plain text, such as a command's help, as one line of Markdown."""
    parts = _CODE.split(" ".join(text.split()))
    return "".join(
        f"`{part.strip('`')}`" if index % 2 else re.sub(r"[\\*<\[]", r"\\\g<0>", part)
        for index, part in enumerate(parts)
    )


def split_default(text):
    """A description may end with "Default: ...". Return the text before those words, and the text after them."""
    meaning, _, default = " ".join(text.split()).partition(" Default: ")
    return meaning, default.removesuffix(".")


def put(text):
    """Write to the page. The empty lines keep the text apart from cog's comments."""
    print(f"\n{text}\n")
