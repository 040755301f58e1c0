"""What Windows and spreadsheets put in a file, and HTCondor takes for something else. Each check gives the cause."""

import codecs
import csv
import re
from collections.abc import Iterator

MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def unreadable(content: bytes) -> str | None:
    if content.startswith(MARKS) or b"\0" in content:
        return "is UTF-16, or is not text. Save it as UTF-8 with no byte-order mark"
    for number, line in enumerate(content.split(b"\n"), 1):
        if codecs.BOM_UTF8 in line:
            return (
                f"has a byte-order mark in line {number}. Save it as plain UTF-8, or: sed -i 's/\\xEF\\xBB\\xBF//' FILE"
            )
        if b"\r" in line.strip(b"\r"):
            return f"has a CR line end in line {number}, as old Macs write. Save it with LF or CRLF"
        if b"\x1a" in line:
            return f"has the end-of-file character Ctrl-Z in line {number}. Remove it"
    return None


def misread_items(content: bytes, variables: int, used: slice, *, is_table: bool) -> Iterator[str]:
    """`is_table` says that a spreadsheet saved it, so that its cells are what is meant."""
    lines = [line.strip(" \r") for line in content.decode(errors="surrogateescape").removesuffix("\n").split("\n")]
    rows = {number: line for number, line in enumerate(lines, 1) if content and not line.startswith("#")}
    separator = "\t" if any("\t" in line for line in rows.values()) else ","
    for number, line in list(rows.items())[used]:
        if not line.strip(",;\t"):
            yield f"line {number} is empty, and would be a job with no item. Remove that line"
        elif re.search("[\udc80-\udcff]", line):
            yield f"line {number} is not UTF-8. Save the file as that"
        elif is_table and (cause := _misread_row(line, variables, separator)):
            yield f"line {number} {cause}"


def _misread_row(line: str, variables: int, separator: str) -> str | None:
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    if (variables > 1 and len(cells) == 1 and ";" in line) or line.endswith(";") or line.lower().startswith("sep="):
        return "has semicolons or a sep= line, which HTCondor does not know. Save the cells alone, with commas"
    # HTCondor splits at a comma, a space or a tab, and gives the last variable the rest.
    read = re.split("[, \t][ \t]*", line.strip(), maxsplit=variables - 1) if variables > 1 else [line.strip()]
    meant = [*cells[: variables - 1], separator.join(cells[variables - 1 :]).rstrip(separator)]
    if _filled(read, variables) != _filled(meant, variables):
        return (
            f"would be read as {read}, not as {meant}: HTCondor keeps quotes, and splits at each comma, space and tab. "
            "Remove those from the cells, and any empty columns"
        )
    return None


def _filled(values: list[str], count: int) -> list[str]:
    """With no space after a comma, where it makes no difference."""
    return [value.replace(", ", ",") for value in values] + [""] * (count - len(values))
