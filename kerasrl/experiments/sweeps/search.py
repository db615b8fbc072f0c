"""Optuna's two decisions: what to try next, and whether a trial is worth going on with.

Each rebuilds the study from the ledger, so a continued sweep needs no other state.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any

import optuna
from optuna.trial import TrialState

from kerasrl.experiments.sweeps.ledger import Trial
from kerasrl.experiments.sweeps.space import Range, Space

_RANDOM_TRIALS = 5
_TRIALS_BEFORE_STOPPING = 3
_GUIDED_DRAWS, _RANDOM_DRAWS = 5, 5_000


def _distribution(dimension: list[Any] | Range) -> Any:
    kinds = optuna.distributions
    if isinstance(dimension, list):
        return kinds.CategoricalDistribution(range(len(dimension)))
    if dimension.whole:
        return kinds.IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
    return kinds.FloatDistribution(dimension.low, dimension.high, log=dimension.log)


class Search:
    """A trial's value is its mean over the seeds."""

    def __init__(self, space: Space, stages: int, seed: int) -> None:
        self._space, self._stages, self._seed = space, stages, seed
        self._distributions = {name: _distribution(x) for name, x in space.dimensions.items()}

    def propose(self, trials: Sequence[Trial]) -> Trial | None:
        """Settings that haven't been tried; None if none can be found."""
        seed = (self._seed + 1_000 * len(trials)) % 2**32
        guided = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=seed)
        tried = [trial.settings for trial in trials]
        with self._study(trials, sampler=guided) as study:
            for draw in range(_GUIDED_DRAWS + _RANDOM_DRAWS):
                if draw == _GUIDED_DRAWS:
                    study.sampler = optuna.samplers.RandomSampler(seed)
                point = study.ask(self._distributions).params
                if (settings := self._space.settings_at(point)) not in tried:
                    return Trial(point=point, settings=settings)
        return None

    def is_poor(self, trial: Trial, trials: Sequence[Trial]) -> bool:
        """Whether its best so far is below the finished trials' median at the same stage."""
        pruner = optuna.pruners.MedianPruner(n_startup_trials=_TRIALS_BEFORE_STOPPING)
        with self._study(trials, pruner=pruner) as study:
            asked = study.ask()
            for stage, mean in self._means(trial).items():
                asked.report(mean, stage)
            return asked.should_prune()

    def _means(self, trial: Trial) -> dict[int, float]:
        scores = {stage: trial.scores_after(stage) for stage in range(self._stages)}
        return {stage: fmean(values) for stage, values in scores.items() if values}

    @contextmanager
    def _study(self, trials: Sequence[Trial], **parts: Any) -> Iterator[Any]:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            study = optuna.create_study(direction="maximize", **parts)
            study.add_trials([self._as_optunas(trial) for trial in trials])
            yield study
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _as_optunas(self, trial: Trial) -> Any:
        means = self._means(trial)
        value, state = means.get(self._stages - 1), TrialState.COMPLETE
        if value is None:
            # A failure counts as poor, so that the search moves away from it.
            state = TrialState.PRUNED if trial.is_stopped or trial.error else TrialState.RUNNING
        return optuna.trial.create_trial(
            state=state,
            value=value,
            params=trial.point,
            distributions=self._distributions,
            intermediate_values=means,
        )
