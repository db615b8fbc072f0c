"""Seeds and searches on Ray Tune. A trial is one choice of settings, with a run for each seed."""

from kerasrl.experiments.sweeps.launch import sweep

__all__ = ["sweep"]
