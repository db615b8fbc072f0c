"""Arguments and options that several commands share."""

from typing import Annotated, Any

import typer

from kerasrl.errors import SettingsError

ConfigName = Annotated[
    str | None,
    typer.Argument(metavar="[CONFIG]", help="A YAML file or a shipped name.", show_default=False),
]
Saved = Annotated[
    str,
    typer.Argument(
        metavar="RUN|FILE|NAME", help="A run folder, a checkpoint or a pretrained agent."
    ),
]
AgentName = Annotated[
    str | None, typer.Option("--agent", metavar="NAME", help="dqn, sac, ppo, ...")
]
EnvId = Annotated[
    str | None, typer.Option("--env", metavar="ID", help="A Gymnasium id, or module:Id.")
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting.")
]
Seed = Annotated[int | None, typer.Option(min=0, metavar="N", help="Makes it repeatable.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace FILE.")]
Episodes = Annotated[int, typer.Option(min=1, metavar="N", help="Episodes to play.")]


def config_values(
    config: str | None, assignments: list[str] | None, **flags: Any
) -> dict[str, Any]:
    """The config's values, under the flags that were given, under each --set."""
    from kerasrl.settings.config import read_config, settings_in, with_assignments
    from kerasrl.settings.registry import settings_class

    if config is None and flags["agent"] is None:
        raise SettingsError("Name a config (`kerasrl list` shows them), or give --agent and --env.")
    values = {} if config is None else read_config(config)
    if config and flags["agent"] and str(values.get("agent")).lower() != flags["agent"].lower():
        theirs = settings_class(flags["agent"])
        if foreign := [name for name in settings_in(values) if name not in theirs.model_fields]:
            raise SettingsError(
                f"{config} sets {', '.join(foreign)}, which {theirs.agent_name} doesn't have. "
                "Give --agent and --env without the config."
            )
    values |= {name: value for name, value in flags.items() if value is not None}
    return with_assignments(values, assignments or ())
