"""What is known of the shipped tasks: names for their features and actions, and keys to play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import gymnasium as gym
from PIL import Image

from kerasrl.experiments.viewing.boards import draw_2048, draw_geese
from kerasrl.experiments.viewing.drawing import terminal


@dataclass(frozen=True)
class Task:
    features: Sequence[str] = ()
    actions: Sequence[str] = ()  # what each value of a Discrete means, or each entry of a Box
    keys: Sequence[str] = ()  # as --key takes them
    fps: float | None = None  # a speed at which a person can play
    note: str = ""  # for the player
    draw_text: Callable[[str], Image.Image] = terminal
    is_observation_drawn: bool = False  # the picture shows it, cell for cell
    # If keys name directions on the screen: those, and the action that one is at present.
    directions: Sequence[str] = ()
    steer: Callable[[Any, int], int] | None = None


def _names(text: str) -> list[str]:
    return text.split(", ")


def _turn_of_goose(env: Any, direction: int) -> int:
    """Turning back gives 3, which is no action."""
    return int(direction - env.unwrapped.get_state()["headings"][0, 0] + 1) % 4


_LANDER = _names("x, y, x speed, y speed, angle, spin, left leg, right leg")
_CAR = _names("position, speed")
# By the environment's package and class, and whether its actions are continuous.
_TASKS = {
    ("gymnasium.CartPoleEnv", False): Task(
        _names("position, speed, angle, spin"),
        _names("push left, push right"),
        ["left=0", "right=1"],
        fps=10,
    ),
    ("gymnasium.AcrobotEnv", False): Task(
        _names("cos upper, sin upper, cos lower, sin lower, upper spin, lower spin"),
        _names("swing left, rest, swing right"),
        ["left=0", "right=2", "none=1"],
    ),
    ("gymnasium.MountainCarEnv", False): Task(
        _CAR, _names("push left, coast, push right"), ["left=0", "right=2", "none=1"]
    ),
    ("gymnasium.Continuous_MountainCarEnv", True): Task(
        _CAR, ["push"], ["left=-1", "right=1", "none=0"]
    ),
    ("gymnasium.PendulumEnv", True): Task(
        _names("cos angle, sin angle, spin"),
        ["torque"],
        ["left=2", "right=-2", "none=0"],
        fps=15,
    ),
    ("gymnasium.LunarLander", False): Task(
        _LANDER,
        _names("coast, steer left, main engine, steer right"),
        ["up=2", "left=1", "right=3", "none=0"],
        fps=25,
    ),
    ("gymnasium.LunarLander", True): Task(
        _LANDER,
        _names("main engine, steer"),
        ["up=1,_", "left=_,-1", "right=_,1", "none=-1,0"],
        fps=25,
    ),
    ("gymnasium.HopperEnv", True): Task(
        _names(
            "height, torso, thigh, leg, foot, x speed, z speed, "
            "torso spin, thigh spin, leg spin, foot spin"
        ),
        _names("thigh, leg, foot"),
        fps=20,
    ),
    ("gymnasium.TaxiEnv", False): Task(
        ["state"],
        _names("south, north, east, west, pick up, drop off"),
        ["left=3", "right=2", "up=1", "down=0", "p=4", "d=5"],
    ),
    ("gymnasium.FrozenLakeEnv", False): Task(
        ["state"], _names("left, down, right, up"), ["left=0", "right=2", "up=3", "down=1"]
    ),
    ("kerasrl.Game2048", False): Task(
        actions=_names("left, down, right, up"),
        keys=["left=0", "right=2", "up=3", "down=1"],
        draw_text=draw_2048,
        is_observation_drawn=True,
    ),
    ("kerasrl.HungryGeese", False): Task(
        actions=_names("turn left, ahead, turn right"),
        keys=["left=3", "right=1", "up=0", "down=2"],
        note="Your goose is orange.",
        draw_text=draw_geese,
        directions=_names("north, east, south, west"),
        steer=_turn_of_goose,
    ),
}
_JOYSTICK = {"UP": "up", "DOWN": "down", "LEFT": "left", "RIGHT": "right", "FIRE": "space"}
_PONG_PADDLE = {"RIGHT": "up", "LEFT": "down", "FIRE": "space"}


def task_of(env: gym.Env[Any, Any]) -> Task:
    """Leaves out whatever the wrappers have made untrue."""
    core: Any = env.unwrapped
    name = f"{type(core).__module__.partition('.')[0]}.{type(core).__name__}"
    is_continuous = isinstance(core.action_space, gym.spaces.Box)
    task = _TASKS.get((name, is_continuous), Task())
    if hasattr(core, "get_action_meanings") and not is_continuous:
        task = Task(actions=core.get_action_meanings())
        if name == "ale_py.AtariEnv":
            task = _atari(task.actions, getattr(core.spec, "kwargs", {}).get("game") == "pong")
    if env.observation_space != core.observation_space:
        task = replace(task, features=(), is_observation_drawn=False)
    if env.action_space != core.action_space:
        task = replace(task, actions=(), keys=(), directions=(), steer=None)
    return task


def _atari(meanings: Sequence[str], is_pong: bool) -> Task:
    stick = _PONG_PADDLE if is_pong else _JOYSTICK
    keys, names = [], []
    for action, meaning in enumerate(meanings):
        moves = [move for move in _JOYSTICK if move in meaning]
        names.append(" ".join(stick.get(m, m).replace("space", "fire") for m in moves) or "rest")
        if stick.keys() >= set(moves):
            keys.append(f"{'+'.join(stick[move] for move in moves) or 'none'}={action}")
    note = "Your paddle is on the right." if is_pong else ""
    return Task(actions=names, keys=keys, note=note)


def action_in_words(action: Any, space: Any, names: Sequence[str]) -> str:
    """Entries that are NaN are left out."""
    values = [float(value) for value in action.flat]
    if isinstance(space, gym.spaces.Discrete):
        return names[int(values[0] - space.start)] if names else f"action {values[0]:.0f}"
    form = "+.2f" if isinstance(space, gym.spaces.Box) else ".0f"
    labels = names or [f"[{index}]" for index in range(len(values))]
    return ", ".join(f"{n} {v:{form}}" for n, v in zip(labels, values, strict=True) if v == v)
