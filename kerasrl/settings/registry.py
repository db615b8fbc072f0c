"""The agents that configs and checkpoints can name."""

from kerasrl.errors import SettingsError, did_you_mean
from kerasrl.settings.actor_critic import DDPGSettings, SACSettings, TD3Settings
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.dqn import DQfDSettings, DQNSettings
from kerasrl.settings.iqn import IQNSettings
from kerasrl.settings.on_policy import A2CSettings, BCSettings, PPOSettings, REINFORCESettings

AGENTS: dict[str, type[AgentSettings]] = {
    "dqn": DQNSettings,
    "dqfd": DQfDSettings,
    "iqn": IQNSettings,
    "ddpg": DDPGSettings,
    "td3": TD3Settings,
    "sac": SACSettings,
    "ppo": PPOSettings,
    "a2c": A2CSettings,
    "reinforce": REINFORCESettings,
    "bc": BCSettings,
}


def settings_class(agent: object) -> type[AgentSettings]:
    name = str(agent).lower()
    if name not in AGENTS:
        raise SettingsError(
            f"There is no agent {agent!r}.{did_you_mean(name, AGENTS)} "
            f"The agents are: {', '.join(AGENTS)}, and in Python any whose module is imported."
        )
    return AGENTS[name]
