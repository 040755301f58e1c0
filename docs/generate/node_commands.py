"""The table of reference/node-commands.md, from the commands that condorbox-node lists in its help."""

from docs.generate.markdown import prose, table
from entrypoint.__main__ import COMMANDS


def commands():
    rows = [("`" + f"{name} {each.usage}".strip() + "`", prose(each.does)) for name, each in COMMANDS.items()]
    return table(("Command", "What it does"), rows)
