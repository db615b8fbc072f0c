"""Checkpoints of earlier format versions, brought up to the current one."""

from typing import Any


def migrate(parts: dict[str, Any]) -> None:
    header, state = parts["header"], parts["state"]
    state.setdefault("curiosity", None)  # version 2 had none
    state.setdefault("has_met_masks", False)
    header["recipe"] = {"settled": {}, "objects": []} | header["recipe"]  # nor markets
    if "network" not in header:  # version 1 had only the dense network, epsilon-greedy and Adam
        header["network"] = state["explorer"] = state["learner"] = None
        header["settings"] |= {"network": "dense", "history": 1, "reward_clip": None}
        state["network"] |= {"shared": [], "acting": None}
        state["network"]["units"]["backgrounds"] = {}
