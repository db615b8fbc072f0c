"""kerasrl record"""

from pathlib import Path
from typing import Annotated, Any

import typer

from kerasrl.cli.options import Assignments, EnvId, Seed
from kerasrl.errors import FileError, SettingsError

_AGENT_EPISODES = 10
_OF_THE_ENVIRONMENT = ("env", "env_kwargs", "wrappers")


def record(
    source: Annotated[
        str,
        typer.Argument(
            metavar="AGENT|ENV",
            help="A run folder, checkpoint or shipped agent. With --human: a Gymnasium id, a "
            "shipped task or a config.",
        ),
    ],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="A new .h5 file. --human may add to an old one.")
    ],
    human: Annotated[bool, typer.Option("--human", help="Play with the keyboard.")] = False,
    episodes: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="If unset, 10; a person plays until they quit."),
    ] = None,
    seed: Seed = None,
    keys: Annotated[
        list[str] | None,
        typer.Option("--key", metavar="KEY=ACTION", help="Such as left=0, up=1,_ or none=2."),
    ] = None,
    fps: Annotated[
        float | None, typer.Option(metavar="N", help="Steps a second that a person plays at.")
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="End a person's episodes here.")
    ] = None,
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="The person's name, for the file.")
    ] = None,
    env: EnvId = None,
    assignments: Assignments = None,
) -> None:
    """Record an agent's play, or with --human your own, as demonstrations."""
    from kerasrl.checkpoint.file import demonstrations_name

    out = demonstrations_name(out)
    if human:
        from kerasrl.experiments.playing import record_human

        held = record_human(
            out=out,
            episodes=episodes,
            seed=seed,
            keys=keys or (),
            fps=fps,
            max_steps=max_steps,
            player=player,
            **_environment(source, env, assignments or []),
        )
        print(f"{out} holds {held}" if held else f"No episode was kept, so there is no {out}.")
        return

    import gymnasium

    from kerasrl.cli.session import open_to_act
    from kerasrl.demonstrations.container import Demonstrations

    if keys or (fps, max_steps, player) != (None, None, None):
        raise SettingsError("--key, --fps, --max-steps and --player go with --human.")
    if (source in gymnasium.registry or source.startswith("ALE/")) and not Path(source).exists():
        raise SettingsError(
            f"{source} is an environment. Add --human to play it, or name an agent."
        )
    if out.exists():
        raise FileError(f"{out} already exists, and is never written over. Choose another name.")
    agent = open_to_act(source, env, assignments)
    limit = agent.settings.eval_max_steps
    demos = Demonstrations.record(None, agent, episodes or _AGENT_EPISODES, seed, max_steps=limit)
    demos.save(out)
    print(f"Saved {demos} to {out}")


def _environment(source: str, env: str | None, assignments: list[str]) -> dict[str, Any]:
    """The id, arguments and wrappers that a task, config or run folder has; or else an id."""
    from kerasrl.callbacks.run_folder import RunFolder
    from kerasrl.settings import shipped
    from kerasrl.settings.agent import AgentSettings
    from kerasrl.settings.config import read_config, with_assignments

    path, configs = Path(source).expanduser(), shipped.configs()
    tasks = [name for name in configs if source in (name, name.partition("/")[0])]
    values: dict[str, Any] = {"env": source}
    if RunFolder(path).config.is_file():
        values = read_config(RunFolder(path).config)
    elif path.suffix in (".h5", ".hdf5"):
        raise SettingsError(f"--human takes an environment, a task or a config, not {source}.")
    elif path.suffix in (".yaml", ".yml") or tasks:
        values = read_config(configs[tasks[0]] if tasks else path)
    values = {name: values[name] for name in _OF_THE_ENVIRONMENT if name in values}
    values = with_assignments(values, assignments)
    for name in values.keys() - set(_OF_THE_ENVIRONMENT):
        raise SettingsError(f"With --human, --set takes env_kwargs.NAME or wrappers, not {name}.")
    if (env := env or values.get("env")) is None:
        raise SettingsError(f"{source} names no environment. Give one with --env.")
    s = AgentSettings.parse({name: value for name, value in values.items() if name != "env"})
    return {"env": env, "env_kwargs": s.env_kwargs, "wrappers": s.wrappers}
