"""kerasrl config"""

from kerasrl.cli.options import AgentName, Assignments, ConfigName, EnvId, config_values


def config(
    config: ConfigName = None,
    agent: AgentName = None,
    env: EnvId = None,
    assignments: Assignments = None,
) -> None:
    """Print a config in full, with help for each setting."""
    from kerasrl.settings.config import Config

    print(Config.parse(config_values(config, assignments, agent=agent, env=env)).to_yaml(), end="")
