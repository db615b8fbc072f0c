"""kerasrl inspect"""

import json
from typing import Annotated

import typer

from kerasrl.cli.options import AsJson
from kerasrl.errors import SettingsError


def inspect(
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A file, a folder, a local Minari dataset or a shipped name."
        ),
    ],
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--columns",
            metavar="PART=A,B",
            help="A CSV file's columns for a part; repeat it for each.",
        ),
    ] = None,
    actions: Annotated[
        list[str] | None,
        typer.Option("--actions", metavar="LABEL=N,...", help="What a CSV file's labels mean."),
    ] = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Ends that the file doesn't explain are terminal.")
    ] = False,
    time_limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="They are, before this many steps.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Describe demonstrations or a checkpoint."""
    from kerasrl.checkpoint.damage import reading
    from kerasrl.cli import facts
    from kerasrl.demonstrations.container import Demonstrations

    if path := facts.checkpoint_of(source):
        if columns or actions or terminal or time_limit:
            raise SettingsError(f"{source} is an agent, and those options are for demonstrations.")
        with reading(path):
            found = facts.of_checkpoint(path)
    else:
        parts = {key: names.split(",") if names else [] for key, names in _pairs(columns or [])}
        labels = dict(_pairs([pair for text in actions or [] for pair in text.split(",")]))
        demos = Demonstrations.load(
            source, columns=parts, actions=labels, terminal=terminal, time_limit=time_limit
        )
        found = facts.of_demonstrations(demos)
    print(json.dumps(found) if as_json else "\n".join(facts.lines(found)))


def _pairs(texts: list[str]) -> list[tuple[str, str]]:
    for text in texts:
        if "=" not in text:
            raise SettingsError(f"{text!r} needs an =, as in --columns pose=x,y --actions open=0.")
    return [text.partition("=")[::2] for text in texts]
