"""kerasrl config"""

from kerasrl.cli.options import AgentName, Assignments, ConfigName, EnvId, config_values


def config(
    config: ConfigName = None,
    agent: AgentName = None,
    env: EnvId = None,
    assignments: Assignments = None,
) -> None:
    """Print a config in full, with help for each setting."""
    from kerasrl.collection.preparation import prepare
    from kerasrl.settings.config import Config, settings_in

    values = config_values(config, assignments, agent=agent, env=env)
    parsed = Config.parse(values)
    if parsed.env is not None:  # some defaults follow from its observations
        settings, source = prepare(type(parsed.settings), parsed.env, settings_in(values), None)
        parsed = Config(parsed.env, parsed.steps, settings)
        if source:
            source.close()
    print(parsed.to_yaml(), end="")
