"""An agent as one file: Keras's whole-model layout, with our own group beside it."""

import json
import secrets
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from keras.src.legacy.saving.legacy_h5_format import save_model_to_hdf5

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
    except TypeError, ValueError:
        return False
    return True


def save(agent: Agent, path: Path, replay: bool, score: float | None = None) -> None:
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
    # `model.save` would open the file itself, and so couldn't be kept from a full disk.
    write_model = partial(save_model_to_hdf5, agent.model, include_optimizer=False)
    file.write(path, file.CHECKPOINT, parts, first=write_model)
