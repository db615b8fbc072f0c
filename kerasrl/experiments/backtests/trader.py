"""A trained agent at a market desk of its own, on the same prices or on others."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kerasrl.checkpoint import file
from kerasrl.collection.source import EnvSource, is_object, named_wrappers
from kerasrl.envs.markets.desk import Desk, Observations, Policy
from kerasrl.envs.markets.env import MarketEnv, VectorMarketEnv
from kerasrl.envs.markets.portfolio import PortfolioDesk
from kerasrl.envs.markets.trading import TradingDesk
from kerasrl.errors import EnvError, PricesError, SettingsError
from kerasrl.experiments import loading
from kerasrl.experiments.runs import training_in_words

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent

_MARKETS = ("kerasrl/Trading-v0", "kerasrl/Portfolio-v0")
_CHANGEABLE = ("commission", "spread", "swap", "leverage", "capital", "asset", "assets", "features")


class Trader:
    """`arguments` are the market's as it was trained, with its splits as dates."""

    def __init__(self, source: Any, env: Any = None, wrappers: Any = None, **options: Any) -> None:
        self.path: Path | None = None
        if isinstance(source, str | os.PathLike):
            self.path = loading.checkpoint_path(source, prefer_best=True)
            source = _loaded(self.path, **options)
        elif not hasattr(source, "recipe"):
            raise SettingsError(
                f"Give an agent, a run folder or a checkpoint, not a {type(source).__name__}."
            )
        self.agent: Agent = source
        recipe, collector = source.recipe, source.collector
        self.arguments = collector.source.settled if collector.has_source else recipe.settled
        _check_trades(self.arguments, source.env_name)
        self.is_portfolio = "grid" in self.arguments
        self._wrappers = self._stored_wrappers() if wrappers is None else wrappers
        self._env = self._stored_env() if env is None else env
        if isinstance(self._env, VectorMarketEnv) or self._env in _MARKETS:
            self._env = None

    def market_arguments(self, prices: Any, changes: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a desk over all of these prices, or of the ones that it was trained on."""
        check_changeable(changes)
        values = self.arguments | dict(changes) | {"split": "all"}
        if prices is not None:
            values["prices"] = prices
        elif gone := [x for x in _files(values.get("prices")) if not Path(x).exists()]:
            raise PricesError(
                f"The agent was trained on {gone[0]}, which is no longer there. Give the prices "
                "again, with --prices FILE or prices=."
            )
        if lacking := [name for name in self.agent.recipe.objects if name not in values]:
            way = "--prices FILE or prices=" if lacking[0] == "prices" else f"{lacking[0]}="
            raise SettingsError(
                f"The agent was given its {lacking[0]} as a Python object, which a checkpoint "
                f"can't hold. Pass the same again, with {way}."
            )
        return values

    def desk(self, prices: Any, changes: Mapping[str, Any]) -> Desk:
        desk_class = PortfolioDesk if self.is_portfolio else TradingDesk
        return desk_class(1, self.market_arguments(prices, changes))

    @property
    def description(self) -> str:
        origin = f" from {self.path.name}" if self.path else ""
        return f"{self.agent.settings.agent_name}{origin}, {training_in_words(self.agent)}"

    @property
    def remembers(self) -> bool:
        """Whether an action may depend on more than the desk's latest observation."""
        return bool(self.agent.settings.history > 1 or self._wrappers or self._env is not None)

    def play(self, desk: Desk) -> None:
        """Takes the agent's best actions until the desk has the ledger of a finished pass."""
        with self._seated(desk) as env:
            observation = env.reset(seed=0)[0]
            policy: Callable[[Any], Any] = self.agent.policy()
            if not self.remembers:
                policy = _on_one(desk.hastened(self.agent.predict))
            # Only the desk ends a pass: a time limit among the wrappers is for training.
            while desk.ledger is None:
                observation = env.step(policy(observation))[0]

    @contextmanager
    def _seated(self, desk: Desk) -> Iterator[Any]:
        """The agent's environment and wrappers, with `desk` in place of their own."""
        from kerasrl.agents.setup import check_spaces

        agent, bare = self.agent, _AtDesk(desk=desk)
        own = self._env is not None and not is_object(self._env)
        kwargs = agent.settings.env_kwargs if own else {}
        with closing(EnvSource(self._env or bare, kwargs, self._wrappers)) as source:
            env, core = source.first, source.first.unwrapped
            if not isinstance(core, MarketEnv):
                raise EnvError(f"Pass env= as one market, in the agent's wrappers, not {env}.")
            spaces = (source.observation_space, source.action_space)
            check_spaces("This market", spaces, (agent.observation_space, agent.action_space))
            inner = (bare.observation_space, bare.action_space)
            check_spaces("This market", inner, (core.observation_space, core.action_space))
            if agent.collector.is_source(self._env):
                agent.collector.lend()  # parks a training episode that is open in it
            usual, core.desk = core.desk, desk
            try:
                yield env
            finally:
                core.desk = usual

    def _stored_env(self) -> Any:
        agent = self.agent
        if agent.collector.has_source:
            return agent.collector.source.recipe
        if agent.recipe.env_id not in _MARKETS:
            plain = _MARKETS[self.is_portfolio]
            raise EnvError(
                "The agent was trained on an environment of your own making, which a checkpoint "
                f"can't hold. Pass it again as env=. If it had no wrappers, --env {plain} will do."
            )
        return None

    def _stored_wrappers(self) -> Any:
        """A file's are made only if they are Gymnasium's own, as in `load`."""
        agent = self.agent
        names = [name for name, _ in named_wrappers(agent.settings.wrappers)]
        is_stock = "wrappers" not in agent.recipe.unstored and all(map(loading.is_stock, names))
        if not (agent.collector.has_source or is_stock):
            raise EnvError(
                "The agent's wrappers can't be made from a checkpoint. Pass them again, with "
                "wrappers= or --set wrappers=[...]."
            )
        return agent.settings.wrappers


class _AtDesk(MarketEnv):
    @staticmethod
    def desk_class(n: int, kwargs: dict[str, Any]) -> Desk:
        return kwargs["desk"]


def check_changeable(names: Iterable[str]) -> None:
    if fixed := [name for name in names if name not in _CHANGEABLE]:
        raise SettingsError(
            f"{fixed[0]} can't be changed this way. These can: {', '.join(_CHANGEABLE)}."
        )


def _files(prices: Any) -> list[str]:
    if isinstance(prices, Mapping):
        prices = list(prices.values())
    return [x for x in (prices if isinstance(prices, list) else [prices]) if isinstance(x, str)]


def _on_one(policy: Policy) -> Callable[[Observations], Any]:
    return lambda seen: policy({name: values[None] for name, values in seen.items()})[0]


def _loaded(path: Path, **options: Any) -> Agent:
    """With or without its environment, whose prices may have moved."""
    header = file.header_of(path)
    _check_trades(header["recipe"].get("settled", {}), header["env_name"])
    with warnings.catch_warnings(action="ignore", category=loading.MissingEnvironmentWarning):
        return loading.load(path, **options)


def _check_trades(arguments: Mapping[str, Any], env_name: str) -> None:
    if "splits" not in arguments:
        raise EnvError(f"This agent was trained on {env_name}, not on {' or '.join(_MARKETS)}.")
