"""What every agent offers: fit, predict, evaluate and save."""

import os
import secrets
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import keras
import numpy as np
from gymnasium import spaces

from kerasrl.agents import driver, saving, setup
from kerasrl.agents.policy import Policy
from kerasrl.callbacks.callback import Callback, CallbackStates
from kerasrl.checkpoint.file import checkpoint_name
from kerasrl.collection.collector import Collector
from kerasrl.collection.controls import Controls, actions_of
from kerasrl.collection.episodes import Episode, EpisodeTally, EvaluationResult, evaluate
from kerasrl.collection.history import WindowLayout
from kerasrl.collection.source import opened
from kerasrl.collection.spaces import MASK, Frames, Layout
from kerasrl.collection.stepper import Stepper
from kerasrl.demonstrations import rules
from kerasrl.demonstrations.container import Demonstrations
from kerasrl.demonstrations.episodes import Episodes
from kerasrl.demonstrations.matching import matched
from kerasrl.errors import EnvError, SettingsError
from kerasrl.networks.trained import TrainedNetwork
from kerasrl.settings.agent import AgentSettings
from kerasrl.settings.config import count


class Agent(ABC):
    """`env` is a Gymnasium id, a function that makes an environment, an environment or a vector
    environment. To own the loop, give `observation_space` and `action_space` instead.
    """

    settings_class: ClassVar[type[AgentSettings]]
    by_name: ClassVar[dict[str, type[Agent]]] = {}
    network: TrainedNetwork  # the one that acts

    def __init_subclass__(cls) -> None:
        if "settings_class" in vars(cls):
            Agent.by_name[cls.settings_class.agent_name.lower()] = cls

    def __new__(cls, *args: Any, **settings: Any) -> Self:
        if len(args) > 1 and str(args[0]).endswith("Policy"):
            name = cls.__name__
            raise SettingsError(f"Leave {args[0]!r} out, as in {name}(env): see `network`.")
        return super().__new__(cls)

    def __init__(
        self,
        env: Any = None,
        *,
        observation_space: spaces.Space[Any] | None = None,
        action_space: spaces.Space[Any] | None = None,
        demos: Any = None,
        **settings: Any,
    ) -> None:
        is_loaded, rule = isinstance(demos, Demonstrations), rules.named(demos)
        settings["demos"] = (demos.source or "in memory") if is_loaded else demos
        if callable(demos):
            settings["demos"] = rules.name_of(demos)
        self.settings, source = setup.prepare(self.settings_class, env, settings, observation_space)
        self.observation_space, self.action_space = setup.spaces_of(
            self.settings, source, observation_space, action_space
        )
        self.layout = Layout(self.observation_space)
        self.windows = WindowLayout(self.layout, self.settings.history)
        self.actions = actions_of(self.action_space)
        self.env_name = source.name if source else "the agent's environment"
        self.recipe = saving.Recipe.of(source, self.settings)
        self.collector = Collector(source, self.settings.n_envs)
        self.tally = EpisodeTally(self.settings.n_envs)
        self.demos: Demonstrations | None = demos
        if rule:
            self.demos = Demonstrations.from_rule(
                self.collector.lend(), rule, seed=self.settings.seed
            )
        elif self.settings.demos is not None and not is_loaded:
            self.demos = Demonstrations.load(self.settings.demos)
        self.run_id = secrets.token_hex(8)
        self.lineage: deque[str] = deque(maxlen=1_000)  # the whole saves that it descends from
        self.steps = self.updates = self.planned_steps = 0
        self.seconds = 0.0
        self.stop_training = self._was_masked = False
        self.callback_states = CallbackStates()
        self._predicting = np.random.default_rng([self.settings.seed or 0, 1])

    @property
    def model(self) -> keras.Model:
        """The Keras model from raw observations to [batch, actions] scores, or to the action."""
        return self.network.model

    @property
    def own_network(self) -> keras.Model | None:
        """The part of `model` that the user brought."""
        return self.network.parts.own

    @property
    def has_met_masks(self) -> bool:
        """Whether any of its steps or demonstrations had an action mask, replay or no replay."""
        return self._was_masked or bool(self.demos and MASK in self.demos.episodes.frames)

    def scores(self, frames: Frames) -> np.ndarray:
        """What `model` gives, quickly."""
        return self.network.acting.scores(frames)

    @abstractmethod
    def explore(self, frames: Frames, generator: np.random.Generator) -> np.ndarray:
        """The action to take in training for each row of `frames`: an index, or from -1 to 1."""

    @abstractmethod
    def advance(self) -> list[Episode]:
        """Steps every environment once and runs the updates due. Returns the episodes ended."""

    @property
    @abstractmethod
    def pretrain_updates_left(self) -> int: ...

    @abstractmethod
    def pretrain(self) -> None:
        """Runs one call's worth of the pre-training that is left."""

    def fit(
        self,
        steps: int,
        *,
        out: str | os.PathLike[str] | None = None,
        callbacks: Sequence[Callback] | None = (),
        verbose: int = 1,
    ) -> dict[str, list[float]]:
        """Trains for `steps` more steps, after any pre-training. Returns the metrics by column.

        `out` names a run folder; without it nothing is written. `verbose=0` is silent.
        """
        return driver.train(self, count("steps", steps), out, callbacks or (), verbose)

    def predict(self, observation: Any, *, mask: Any = None, deterministic: bool = True) -> Any:
        """One action for one observation, or an array of them for a batch. Keeps no state.

        With `history=k`, an observation is the last k, oldest first; see `policy`.
        """
        frames, is_batch = self.windows.read(observation, "The call to predict")
        frames = self._masked(frames, mask, "predict")
        if deterministic:
            actions = self.choose_actions(frames)
        else:
            actions = self.actions.to_env(self.explore(frames, self._predicting))
        return actions if is_batch else self.actions.first(actions)

    def policy(self) -> Policy:
        """A callable from the newest observation to the best action, with `reset()`."""
        return Policy(self)

    def evaluate(
        self, episodes: int = 100, *, seed: int | None = None, env: Any = None
    ) -> EvaluationResult:
        """Plays the best actions, and leaves training untouched.

        Another `env` gets the agent's `wrappers`, but not its `env_kwargs`. A market's training
        split is evaluated on its validation split.
        """
        s = self.settings
        with self.playground(env) as (stepper, time_limit):
            try:
                stepper.set_evaluating(True)
                max_steps = time_limit or s.eval_max_steps
                return evaluate(stepper, self.choose_actions, episodes, seed, max_steps, s.history)
            finally:
                stepper.set_evaluating(False)

    def save(
        self, path: str | os.PathLike[str], *, replay: bool = True, score: float | None = None
    ) -> None:
        """Writes one `.h5` file, which `kerasrl.load` resumes and plain Keras opens.

        `score` is noted in it, for `KeepBest` to compare with.
        """
        saving.save(self, checkpoint_name(path), replay, score)

    def close(self) -> None:
        """Closes the environments that the agent made. It makes new ones if it needs them."""
        self.collector.close()

    def frames_of(self, observation: Any, mask: Any, call: str) -> Frames:
        """One step's observation, as a batch of one."""
        return self._masked(self.layout.stack([observation], f"The call to {call}"), mask, call)

    def _masked(self, frames: Frames, mask: Any, call: str) -> Frames:
        if mask is not None:
            n, origin = len(next(iter(frames.values()))), f"The call to {call}"
            if isinstance(self.actions, Controls):
                raise EnvError(f"{origin} gave a mask, but continuous actions have none.")
            masks = [mask] * n if self.actions.is_one_mask(mask) else mask
            frames[MASK] = self.actions.stack_masks(masks, n, origin)
            if call != "observe" and not self.actions.leaves_a_choice(frames[MASK]):
                raise EnvError(f"{origin} gave a mask that allows no action.")
        return frames

    def choose_actions(self, frames: Frames) -> np.ndarray:
        return self.actions.best(self.scores(frames), frames.get(MASK))

    def demonstrated(self) -> Episodes | None:
        """The demonstrations, checked against the environment and put in its types."""
        if self.demos is None:
            return None
        return matched(self.demos, self.layout, self.actions, self.env_name)

    @contextmanager
    def playground(self, env: Any) -> Iterator[tuple[Stepper, int | None]]:
        """A stepper to play in outside training, and its time limit."""
        collector = self.collector
        if env is None or collector.is_source(env):
            yield collector.lend(), collector.source.time_limit
            return
        with opened(env, self.settings.wrappers, collector.evaluation_streams) as (stepper, limit):
            ours = self.observation_space, self.action_space
            setup.check_spaces(stepper.name, (stepper.layout.space, stepper.action_space), ours)
            yield stepper, limit

    def start_episodes(self) -> Sequence[int]:
        """Starts or resumes the training episodes. Returns the streams that begin anew."""
        entropy = np.random.SeedSequence([self.settings.seed or 0, 2, self.steps])
        began = self.collector.start(int(entropy.generate_state(1, np.uint64)[0]))
        self.tally.discard(began)
        return began

    def metrics(self) -> dict[str, float]:
        return {"steps": self.steps, "updates": self.updates, **self.tally.metrics()}

    def get_state(self, replay: bool = True) -> dict[str, Any]:
        return {
            "run_id": self.run_id,
            "lineage": list(self.lineage) if replay else [],
            "steps": self.steps,
            "updates": self.updates,
            "planned_steps": self.planned_steps,
            "seconds": self.seconds,
            "has_met_masks": self.has_met_masks,
            "network": self.network.get_state(),
            "tally": self.tally.get_state(),
            "environments": self.collector.get_state() if replay else None,
            "callbacks": self.callback_states.get_state(),
        }

    def set_state(self, state: dict[str, Any]) -> None:
        self.run_id, self.seconds = state["run_id"], state["seconds"]
        self.steps, self.updates = state["steps"], state["updates"]
        self.planned_steps, self._was_masked = state["planned_steps"], state["has_met_masks"]
        self.lineage.extend(state["lineage"])
        self.network.set_state(state["network"])
        self.tally.set_state(state["tally"])
        self.collector.set_state(state["environments"])
        self.callback_states.set_state(state["callbacks"])

    def __repr__(self) -> str:
        return f"<{type(self).__name__} for {self.env_name}, after {self.steps:,} steps>"
