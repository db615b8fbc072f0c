"""The named networks, from observations to the features that the hidden layers take."""

from collections.abc import Callable
from typing import Any

import keras
from keras import layers

from kerasrl.collection.history import WindowLayout
from kerasrl.collection.pictures import BOARD_SIDE, SCREEN_SIDE, shortest_side
from kerasrl.errors import SettingsError
from kerasrl.networks.builder import Builder
from kerasrl.networks.encoding import Encoder
from kerasrl.networks.small_maps import as_product
from kerasrl.settings.agent import AgentSettings

_SCREEN_KERNELS = ((8, 4), (4, 2))  # size and stride (Mnih et al., 2015); later ones are 3x3
_LARGEST_MAP = 144  # cells; further strided convolutions shrink a larger one
_LONGEST_UNROLLED = 16


def dense(build: Builder, encoders: list[Encoder], layout: WindowLayout, s: AgentSettings) -> Any:
    parts, start = [encoder.vector() for encoder in encoders], 0
    for encoder, part in zip(encoders, parts, strict=True):
        if normaliser := build.normalisers.get(name := encoder.leaf.name):
            build.normalisers[name] = normaliser._replace(rows=slice(start, start + part.shape[-1]))
        start += part.shape[-1]
    return build.concatenate("features", parts)


def cnn(build: Builder, encoders: list[Encoder], layout: WindowLayout, s: AgentSettings) -> Any:
    """Convolves each picture, with its history as channels. Other leaves join as vectors."""
    pictures = _pictures(layout) or [len(leaf.step_shape) > 1 for leaf in layout.leaves]
    if not any(pictures):
        raise SettingsError(
            f"network='cnn' needs a picture or a board, but the observations are "
            f"{layout.steps.space}. Use 'dense'."
        )
    parts = [
        _convolved(build, encoder.picture(), encoder.index, s) if is_picture else encoder.vector()
        for encoder, is_picture in zip(encoders, pictures, strict=True)
    ]
    return build.concatenate("features", parts)


def lstm(build: Builder, encoders: list[Encoder], layout: WindowLayout, s: AgentSettings) -> Any:
    return _recurrent(build, encoders, layout, s, lambda x, _: x)


def inception_lstm(
    build: Builder, encoders: list[Encoder], layout: WindowLayout, s: AgentSettings
) -> Any:
    def inception(x: Any, index: int) -> Any:
        """Four branches over time by features (Szegedy et al., 2015), pooled over features."""

        def branch(name: str, x: Any, *sizes: int) -> Any:
            for i, size in enumerate(sizes):
                arguments = (f"inception_{index}_{name}{i}", s.filters[0], size)
                layer = build.weighted(layers.Conv2D, *arguments, activation="relu", **same)
                as_product(layer, x.shape[1:3], is_window=True)
                x = layer(x)
            return x

        same = {"padding": "same", "data_format": "channels_last"}
        _, steps, features = x.shape
        x = build.reshape(f"grid_{index}", x, steps, features, 1)
        pooled = build.layer(layers.AveragePooling2D, f"pool_{index}", 3, 1, **same)(x)
        branches = [branch("a", x, 1), branch("b", x, 1, 3, 3), branch("c", x, 1, 5)]
        x = build.concatenate(f"branches_{index}", [*branches, branch("d", pooled, 1)])
        over_features = (f"over_features_{index}", (1, features))
        x = build.layer(layers.AveragePooling2D, *over_features, data_format="channels_last")(x)
        return build.reshape(f"steps_{index}", x, steps, -1)

    return _recurrent(build, encoders, layout, s, inception)


def portfolio_cnn(
    build: Builder, encoders: list[Encoder], layout: WindowLayout, s: AgentSettings
) -> Any:
    """Every asset goes through the same layers (Jiang et al., 2017)."""
    by_rank = {len(encoder.shape): encoder for encoder in encoders}
    if len(encoders) != 2 or set(by_rank) != {1, 3} or by_rank[1].shape != by_rank[3].shape[1:2]:
        raise SettingsError(
            "network='portfolio_cnn' needs a window of [steps, assets, features] and a weight for "
            f"each asset, without history, but the observations are {layout.space}."
        )
    x, assets = by_rank[3].panel(), by_rank[1].shape[0]
    for i, filters in enumerate(s.filters[:-1]):
        arguments = (f"along_time_{i}", filters, (3, 1), 1, "same", "channels_last")
        layer = build.weighted(layers.Conv2D, *arguments, activation="relu")
        as_product(layer, x.shape[1:3], is_window=True)
        x = layer(x)
    # The last convolution spans the window, which makes it a dense layer on each asset's row.
    x = build.reshape("rows", build.layer(layers.Permute, "by_asset", (2, 1, 3))(x), assets, -1)
    x = build.weighted(layers.Dense, "over_window", s.filters[-1], activation="relu")(x)
    x = build.concatenate("held", [x, build.reshape("weights", by_rank[1].vector(), assets, 1)])
    x = build.weighted(layers.Dense, "each_asset", s.filters[-1], activation="relu")(x)
    return build.reshape("features", x, -1)


BODIES = {body.__name__: body for body in (dense, cnn, lstm, inception_lstm, portfolio_cnn)}


def _pictures(layout: WindowLayout) -> list[bool]:
    """Whether each leaf is a picture; empty if none is."""
    found = [shortest_side(leaf.space) >= BOARD_SIDE for leaf in layout.steps.leaves]
    return found if any(found) else []


def _convolved(build: Builder, x: Any, index: int, s: AgentSettings) -> Any:
    """x: [batch, height, width, channels], or with steps after the batch. Lays each map flat."""
    is_sequence, is_screen = len(x.shape) == 5, min(x.shape[-3:-1]) >= SCREEN_SIDE
    i = 0
    while (is_large := x.shape[-3] * x.shape[-2] > _LARGEST_MAP) or i < len(s.filters):
        size, stride = 3, 2 if is_large and i else 1
        if is_screen and i < len(_SCREEN_KERNELS):
            size, stride = _SCREEN_KERNELS[i]
        padding = "valid" if is_screen and min(x.shape[-3:-1]) >= size else "same"
        arguments = (f"conv_{index}_{i}", s.filters[min(i, len(s.filters) - 1)], size, stride)
        layer = build.weighted(
            layers.Conv2D, *arguments, padding, "channels_last", activation="relu"
        )
        as_product(layer, x.shape[-3:-1])
        if is_sequence:
            layer = build.layer(layers.TimeDistributed, f"each_step_{index}_{i}", layer)
        x, i = layer(x), i + 1
    return build.reshape(f"maps_{index}", x, *x.shape[1:-3], -1)


def _recurrent(
    build: Builder,
    encoders: list[Encoder],
    layout: WindowLayout,
    s: AgentSettings,
    before_lstm: Callable[[Any, int], Any],
) -> Any:
    """Reads the history. Without one, a leaf with rows and columns is a window of its own."""
    windows: dict[int, list[Any]] = {}  # by their length
    seen: dict[int, list[Any]] = {}
    vectors = []
    pictures = _pictures(layout) if layout.history > 1 else []
    for encoder in encoders:
        if pictures and pictures[encoder.index]:
            x = _convolved(build, encoder.picture(is_sequence=True), encoder.index, s)
            seen.setdefault(encoder.shape[0], []).append(x)
        elif layout.history > 1 or len(encoder.shape) == 2:
            windows.setdefault(encoder.shape[0], []).append(encoder.sequence())
        else:
            vectors.append(encoder.vector())
    if not (windows or seen):
        raise SettingsError(
            f"network={s.network!r} reads a window of steps, but the observations are "
            f"{layout.space}. Set history, such as history=4."
        )
    summaries = []
    for index, steps in enumerate(sorted(windows | seen)):
        parts = seen.get(steps, [])
        if steps in windows:
            parts.append(before_lstm(build.concatenate(f"window_{index}", windows[steps]), index))
        layer = build.weighted(
            layers.LSTM,
            f"lstm_{index}",
            s.lstm_units,
            recurrent_initializer=keras.initializers.Orthogonal(seed=build.seed()),
            seed=build.seed(),
            unroll=steps <= _LONGEST_UNROLLED,
            use_cudnn=False,  # XLA can't compile that
        )
        summaries.append(layer(build.concatenate(f"sequence_{index}", parts)))
    return build.concatenate("features", summaries + vectors)
