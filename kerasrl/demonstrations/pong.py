"""A script that plays Pong from the screen. Its games are too large to ship."""

import itertools

import numpy as np

ENV, GAMES, HISTORY = "ALE/Pong-v5", 4, 2
PLAYER = "a script (plans the paddle's moves to meet the ball)"

# In pixels of the 84x84 screen.
_COURT, _BALL_COLUMNS, _PADDLE_COLUMNS = slice(14, 77), slice(11, 73), slice(73, 76)
_HEIGHT, _WIDTH, _BACKGROUND = 62, 61, 87
_TRAVEL = [0, 1.8, 6.6, 8.1]  # how far one push has moved the paddle after each step
_OFF_CENTRE = 1.9  # a hit near the paddle's end returns the ball steeply
_PLANS = np.array(list(itertools.product((0, 1, -1), repeat=4)))
_ACTIONS = {0: 0, 1: 3, -1: 2}  # stay, down, up


class PongPlayer:
    """Takes the last two screens. The paddle lags, so it remembers its last two pushes."""

    def __init__(self) -> None:
        self._pushes = np.zeros(2)

    def __call__(self, screens: np.ndarray) -> int:
        paddle = _centre(screens[-1, _COURT, _PADDLE_COLUMNS])
        if paddle is None:
            return _ACTIONS[0]
        row, steps = _meeting(*(_centre(screen[_COURT, _BALL_COLUMNS]) for screen in screens))
        ago = np.array([1, 2])
        coasting = self._pushes @ (_travel(steps + ago) - _travel(ago))
        miss = paddle[0] + coasting + _PLANS @ _travel(steps - np.arange(4)) - row
        # Pushes cost a little, later ones more, and all of them more while the ball is far.
        effort = (2.6 if steps < 5 else 11) * np.abs(_PLANS) @ (1 + 0.05 * np.arange(4))
        push = _PLANS[np.argmin(miss**2 + effort), 0]
        self._pushes = np.array([push, self._pushes[0]])
        return _ACTIONS[push]


def _meeting(before: np.ndarray | None, now: np.ndarray | None) -> tuple[float, float]:
    """The row to be at, and in how many steps. It is the middle unless the ball is coming."""
    if before is None or now is None or now[1] <= before[1] + 0.2:
        return _HEIGHT / 2, 99.0
    fall, speed = now - before
    steps = max((_WIDTH - now[1]) / speed + 0.8, 0.3)
    unfolded = (now[0] + fall * steps) % (2 * _HEIGHT)
    is_falling = (fall > 0) == (unfolded < _HEIGHT)
    return min(unfolded, 2 * _HEIGHT - unfolded) + _OFF_CENTRE * (1 if is_falling else -1), steps


def _travel(steps: np.ndarray) -> np.ndarray:
    return np.interp(steps, range(len(_TRAVEL)), _TRAVEL)


def _centre(area: np.ndarray) -> np.ndarray | None:
    """The row and column of whatever is brighter than the background."""
    light = np.maximum(area.astype(np.float32) - _BACKGROUND, 0)
    if (total := light.sum()) < 60:
        return None
    return (np.indices(area.shape) * light).sum(axis=(1, 2)) / total
