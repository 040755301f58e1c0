"""The body of reference/commands.md, from click's declarations. Nothing here asks for the terminal's width."""

import inspect
import textwrap

import click

from condorbox import cli
from docs.generate.markdown import blocks, code_block, prose, table

COMMON_OPTION = "--name"  # nearly every command takes it, so it is described once
ROOT = click.Context(cli.main, info_name="condorbox")


def _paragraph(text):
    """Click keeps the lines of a paragraph that starts with \\b, such as "Example:" and the commands below it."""
    if not text.startswith("\b"):
        return prose(text)
    lines = text.splitlines()[1:]
    label = lines.pop(0) if lines[0].endswith(":") else ""
    language = "sh" if label.startswith("Example") else "text"
    return blocks(prose(label), code_block(language, textwrap.dedent("\n".join(lines))))


def _text(help_text):
    return blocks(*map(_paragraph, inspect.cleandoc(help_text or "").split("\n\n")))


def _row(option):
    meaning, _, default = (option.help or "").partition("[default: ")
    default = f"`{option.default}`" if option.show_default else prose(default.strip().removesuffix("]"))
    if isinstance(option.type, click.IntRange):
        meaning += f" From {option.type.min} to {option.type.max}."
    if option.envvar and option.envvar not in (option.help or ""):
        meaning += f" ${option.envvar} sets it too."
    return f"`{option.get_help_record(ROOT)[0]}`", default, prose(meaning)


def _rows(command):
    return [_row(each) for each in command.params if isinstance(each, click.Option) and not each.hidden]


def _options(rows):
    return table(("Option", "Default", "Meaning"), rows)


def _common_row():
    return next(row for row in _rows(cli.main.get_command(ROOT, "status")) if f"`{COMMON_OPTION} " in row[0])


def _command(name, command):
    rows, common = _rows(command), _common_row()
    own = [row for row in rows if row != common]
    usage = ["condorbox", name]
    if common in rows:
        usage.append(f"[{common[0].strip('`')}]")
    usage += [piece for piece in command.collect_usage_pieces(ROOT) if own or piece != command.options_metavar]
    subcommands = command.commands if isinstance(command, click.Group) else {}
    return blocks(
        f"### {name}",
        code_block("text", " ".join(usage)),
        _text(command.help),
        _options(own),
        _text(command.epilog),
        *(_command(f"{name} {word}", each) for word, each in subcommands.items()),
    )


def common_options():
    return blocks(_options([_common_row()]), _text(cli.main.epilog))


def commands():
    parts = []
    for title, names in cli.main.sections.items():
        parts += [f"## {title}", *(_command(name, cli.main.get_command(ROOT, name)) for name in names)]
    return blocks(*parts)
