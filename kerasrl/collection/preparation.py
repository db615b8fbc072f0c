"""From what the user passed to a source of environments, and settings that suit it."""

from typing import Any

from gymnasium import spaces

from kerasrl.collection.held_out import holders
from kerasrl.collection.pictures import BOARD_SIDE, SCREEN_SIDE, shortest_side
from kerasrl.collection.source import EnvSource, is_object
from kerasrl.collection.spaces import Layout, categories
from kerasrl.errors import EnvError, KerasRLError, SettingsError
from kerasrl.settings.agent import NETWORKS, AgentSettings

# Replay's default size stays under this, so that it fits in any laptop.
_DEFAULT_REPLAY_BYTES = 2e9


def prepare(
    settings_class: type[AgentSettings], env: Any, values: dict[str, Any], observation_space: Any
) -> tuple[AgentSettings, EnvSource | None]:
    if is_object(env):
        values = {**object_settings(env), **values}
    elif env is None and "n_envs" not in values:
        values = {"single_env": True, **values}
    s = settings_class.parse(values)
    how = s.wrappers, s.single_env, s.vectorize
    source = None if env is None else EnvSource(env, s.env_kwargs, *how)
    if source and source.id and (kwargs := _for_actions(s, source.first.unwrapped)):
        source.close()
        source = EnvSource(env, kwargs | s.env_kwargs, *how)
    if source and str(source.id).startswith("kerasrl/"):
        values = {**values, "env_kwargs": s.env_kwargs | source.settled}
    space = source.observation_space if source else observation_space
    if space is not None:
        suited = _suited(s, Layout(space), is_atari=bool(source and source.is_atari))
        suited |= _for_held_out(s, source)
        s = settings_class.parse({**values, "network": suited["network"]}, suited)
    if source and source.streams not in (None, s.n_envs):
        raise SettingsError(
            f"n_envs={s.n_envs} can't be used: {source.name} is never copied, and has "
            f"{source.streams}. For copies, pass an id or a function, without single_env."
        )
    return s, source


def object_settings(env: Any) -> dict[str, Any]:
    """The settings that an environment object decides."""
    if hasattr(env, "num_envs"):
        return {"n_envs": env.num_envs}
    return {"n_envs": 1, "single_env": True}


def _for_actions(s: AgentSettings, env: Any) -> dict[str, Any]:
    """Arguments for actions that the agent can take, if the environment has a choice of them."""
    kind = "bounded" if isinstance(env.action_space, spaces.Box) else "choices"
    if kind in s.action_kinds:
        return {}
    return getattr(env, "kwargs_for_actions", {}).get(s.action_kinds[0], {})


def _for_held_out(s: AgentSettings, source: EnvSource | None) -> dict[str, Any]:
    """A long pass over held-out data is made less often. An empty one is refused now."""
    held = holders([source.first]) if source and s.eval_freq else []
    if not held:
        return {}
    try:
        held[0].set_evaluating(True)
        steps = held[0].pass_steps or 0
    except KerasRLError as error:
        raise EnvError(f"{error} To train without validation, set eval_freq=0.") from None
    finally:
        held[0].set_evaluating(False)
    return {"eval_freq": max(type(s).model_fields["eval_freq"].default, round(3 * steps, -4))}


def _suited(s: AgentSettings, layout: Layout, is_atari: bool) -> dict[str, Any]:
    """The network, and the defaults that follow from it and from the observations."""
    side = max(shortest_side(leaf.space) for leaf in layout.leaves)
    network = s.network
    if network == "auto":
        network = "cnn" if side >= BOARD_SIDE else "dense"
    cases = {
        "numbered states": all(
            categories(x.space) and len(x.step_shape) < 2 for x in layout.leaves
        ),
        str(network): network in NETWORKS,
        "screen": side >= SCREEN_SIDE and network != "dense",
        "Atari": is_atari,
        "own network": network not in NETWORKS,
    }
    suited: dict[str, Any] = {"network": network}
    for case, applies in cases.items():
        suited |= s.special_defaults.get(case, {}) if applies else {}
    if field := type(s).model_fields.get("buffer_size"):
        fitting = int(float(f"{_DEFAULT_REPLAY_BYTES / layout.frame_bytes:.2g}"))
        suited["buffer_size"] = min(field.default, fitting)
    return suited
