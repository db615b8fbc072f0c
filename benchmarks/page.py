"""Puts a measured table into docs/performance.md."""

import re
from collections.abc import Iterable
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def write_table(name: str, head: list[str], rows: Iterable[Iterable[str]]) -> None:
    """Prints it, and replaces the table that follows the comment `<!-- name -->`."""
    lines = [f"| {' | '.join(row)} |\n" for row in (head, *rows)]
    table = "".join([lines[0], "|---" * len(head) + "|\n", *lines[1:]])
    print(table)
    mark = f"<!-- {name} -->\n\n"
    before, after = PAGE.read_text(encoding="utf-8").split(mark)
    PAGE.write_text(
        before + mark + table + re.sub(r"\A(\|.*\n)*\n?", "\n", after), encoding="utf-8"
    )
