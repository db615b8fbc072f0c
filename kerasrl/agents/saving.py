"""An agent as one file: Keras's whole-model layout, with our own group beside it."""

import json
import logging
import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from kerasrl.checkpoint import file
from kerasrl.collection.source import EnvSource
from kerasrl.collection.spaces import describe_space
from kerasrl.networks.description import describe
from kerasrl.settings.agent import AgentSettings

if TYPE_CHECKING:
    from kerasrl.agents.agent import Agent


class Recipe(NamedTuple):
    """What a file can say of how to make the environment."""

    env_id: str | None
    unstored: list[str]  # arguments that were objects, and must be passed again
    # What a market settled, such as its splits' dates: the plain values, and the others' names.
    settled: dict[str, Any]
    objects: list[str]

    @classmethod
    def of(cls, source: EnvSource | None, settings: AgentSettings) -> Self:
        unstored = ["env"] if source and source.id is None else []
        names = ("env_kwargs", "wrappers", "network")
        unstored += [name for name in names if not _is_plain(getattr(settings, name))]
        settled = source.settled if source else {}
        plain = {name: value for name, value in settled.items() if _is_plain(value)}
        objects = [name for name in settled if name not in plain]
        return cls(source.id if source else None, unstored, plain, objects)


def _is_plain(value: Any) -> bool:
    try:
        json.dumps(value)
    except (TypeError, ValueError):
        return False
    return True


def save(agent: "Agent", path: Path, replay: bool, score: float | None = None) -> None:
    save_id = secrets.token_hex(8)
    if replay:
        agent.lineage.append(save_id)
    header = {
        "agent": agent.settings.agent_name.lower(),
        "env_name": agent.env_name,
        "recipe": agent.recipe._asdict(),
        "settings": agent.settings.model_dump(exclude=set(agent.recipe.unstored)),
        "observation_space": describe_space(agent.observation_space),
        "action_space": describe_space(agent.action_space),
        "network": agent.own_network and describe(agent.own_network),
        "run_id": agent.run_id,
        "save_id": save_id,
        "score": score,
    }
    parts = {
        "header": header,
        "state": agent.get_state(replay),
        "demonstrations": agent.demos and agent.demos.get_state(),
    }
    file.write(
        path, file.CHECKPOINT, parts, first=lambda partial: _save_model(agent.model, partial)
    )


def _save_model(model: Any, path: Path) -> None:
    def is_wanted(record: logging.LogRecord) -> bool:
        return "file format is considered legacy" not in record.getMessage()

    logger = logging.getLogger("absl")
    logger.addFilter(is_wanted)
    try:
        model.save(str(path), include_optimizer=False)
    finally:
        logger.removeFilter(is_wanted)
