"""An agent as a function of one observation at a time."""

from typing import TYPE_CHECKING, Any

from kerasrl.collection.history import Window

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent


class Policy:
    """Keeps the last `history` observations. Call `reset()` when an episode begins."""

    def __init__(self, agent: Agent) -> None:
        self.windowed_agent = agent
        self.reset()

    def reset(self) -> None:
        self._window = Window(self.windowed_agent.settings.history)

    def __call__(self, observation: Any, mask: Any = None) -> Any:
        agent = self.windowed_agent
        frames = agent.frames_of(observation, mask, "the policy")
        return agent.actions.first(agent.choose_actions(self._window.push(frames)))
