"""Output as the plain text that a terminal would end up showing: no colours, and each progress bar's last state."""

import re

from condorbox.rules.messages import plain

PIECE = re.compile(
    r"(?P<text>[^\x1b\r\n\x08\x07]+)"
    r"|\x1b\[(?P<amount>[0-?]*)[ -/]*(?P<order>[@-~]?)"
    r"|\x1b\][^\x07\x1b\n]*"  # a window's title, or a link's address
    r"|\x1b[ -/]*[0-~]?"
    r"|[\r\n\x08]"
)


def readable(output: str) -> str:
    lines: list[list[str]] = [[]]
    row = column = 0
    for piece in PIECE.finditer(output):
        line, order, amount = lines[row], piece["order"] or piece[0], piece["amount"] or ""
        if text := piece["text"]:
            line[column : column + len(text)] = text
            column += len(text)
        elif order == "\n":
            row, column = row + 1, 0
            lines += [[]] * (row == len(lines))
        elif order in ("\r", "G"):
            column = 0
        elif order == "\b":
            column = max(0, min(column, len(line)) - 1)
        elif order == "K":  # erase the line, or the rest of it
            del line[0 if amount == "2" else column :]
        elif order in ("A", "F"):  # go up, as nested progress bars do
            row, column = max(0, row - int(amount[:6] if amount.isdigit() else 1)), 0
    return "\n".join(plain("".join(line)) for line in lines).rstrip()
