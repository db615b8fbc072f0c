"""From a file's bytes to rows of text."""

import csv
import json
import re

SEPARATORS = ",;\t| "
LINES_ABOVE_HEADER = 100
SPREADSHEET = "is a spreadsheet. Save it as CSV"
COMPRESSED = "is compressed. Unpack it first"
_OTHER_FILES = {
    rb"version https://git-lfs": "is a Git LFS pointer. Fetch the data with `git lfs pull`",
    rb"(?i)\s*<(!doctype html|html)": "is a web page. Download the raw file",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": COMPRESSED,
    rb"\xd0\xcf\x11\xe0": SPREADSHEET,
    rb"\s*\Z": "is empty",
}


def other_kind(head: bytes, more: dict[bytes, str]) -> str | None:
    """What is wrong with a file that begins so, if anything. `more` has the caller's patterns."""
    kinds = (more | _OTHER_FILES).items()
    return next((problem for start, problem in kinds if re.match(start, head)), None)


def as_utf_8(data: bytes) -> bytes:
    if (encoding := json.detect_encoding(data)) == "utf-8" and data.isascii():
        return data
    try:
        return data.decode(encoding).encode()
    except UnicodeError:  # what Excel saves on Windows
        return data.decode("cp1252", "replace").encode()


def split(lines: list[str], separator: str) -> list[list[str]]:
    lines = [line.strip() for line in lines] if separator == " " else lines
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:  # a cell of over 128 kB
        return [[]]
