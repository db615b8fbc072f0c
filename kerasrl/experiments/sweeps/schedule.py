"""Which run trains next, and how far. It knows nothing of Ray."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from kerasrl.experiments.sweeps.ledger import Ledger, Trial, run_name, trial_name
from kerasrl.experiments.sweeps.ranking import described
from kerasrl.experiments.sweeps.search import Search
from kerasrl.experiments.sweeps.space import Space

# In a search, runs pause after these shares of their steps, until all the trial's seeds are there.
_SEARCH_STAGES = (1 / 3, 2 / 3, 1.0)
_FAILURES_TO_GIVE_UP = 5


class Job(NamedTuple):
    trial: int
    seed: int
    stage: int

    @property
    def name(self) -> str:
        return run_name(self.trial, self.seed)


class Outcome(NamedTuple):
    """With neither a score nor an error, the run was interrupted."""

    score: float | None = None
    is_final: bool = False
    error: str | None = None


class Schedule:
    def __init__(
        self,
        ledger: Ledger,
        folder: Path,
        space: Space,
        seeds: Sequence[int],
        trials: int,
        verbose: int = 0,
    ) -> None:
        self.ledger, self._folder, self._seeds, self._wanted = ledger, folder, seeds, trials
        self._verbose = verbose
        self.shares = _SEARCH_STAGES if space.dimensions else (1.0,)
        self._search = Search(space, len(self.shares), seeds[0]) if space.dimensions else None
        self.running: set[Job] = set()
        self._failed: set[Job] = set()
        for number, trial in enumerate(ledger.trials):
            if not trial.is_stopped:
                self._judge(number)  # it may have been waiting for a seed that is no longer wanted

    def peek(self) -> Job | None:
        """Trials that have begun come first, so that the search learns from them soon."""
        trials = self.ledger.trials
        while True:
            for number, trial in enumerate(trials):
                if trial.is_stopped or (trial.error and self._search):
                    continue
                for seed in self._seeds:
                    job = Job(number, seed, len(trial.scores.get(seed, ())))
                    if job.stage <= trial.stage and job not in self.running | self._failed:
                        return job
            if not self._add_trial():
                return None

    def take(self) -> Job | None:
        if job := self.peek():
            self.running.add(job)
        return job

    def _add_trial(self) -> bool:
        trials = self.ledger.trials
        has_any_score = any(trial.scores for trial in trials)
        is_hopeless = (
            not has_any_score and sum(bool(x.error) for x in trials) >= _FAILURES_TO_GIVE_UP
        )
        if len(trials) >= self._wanted or is_hopeless:
            return False
        trial = self._search.propose(trials) if self._search else Trial(point={}, settings={})
        if trial is None:
            self._wanted = len(trials)
            return False
        trials.append(trial)
        self.ledger.save(self._folder)
        if trial.settings:
            self.say(f"{trial_name(len(trials) - 1)}: {described(trial.settings)}")
        return True

    def record(self, job: Job, outcome: Outcome) -> None:
        self.running.remove(job)
        trial = self.ledger.trials[job.trial]
        if outcome.error is not None:
            self._failed.add(job)
            if trial.error is None and self._search:
                warnings.warn(f"{job.name} failed: {outcome.error}", stacklevel=2)
            trial.error = trial.error or f"{job.name} failed: {outcome.error}"
        elif outcome.score is not None:
            stages = len(self.shares) - job.stage if outcome.is_final else 1
            trial.scores.setdefault(job.seed, []).extend([outcome.score] * stages)
            if outcome.is_final:
                self.say(f"{job.name} finished, scoring {outcome.score:.4g}")
            self._judge(job.trial)
        self.ledger.save(self._folder)

    def _judge(self, number: int) -> None:
        trial, last = self.ledger.trials[number], len(self.shares) - 1
        while self._search and trial.stage < last and self._has_all(trial, trial.stage):
            if not self._has_all(trial, last) and self._search.is_poor(trial, self.ledger.trials):
                trial.is_stopped = True
                mean = fmean(trial.scores_after(trial.stage))
                self.say(f"{trial_name(number)} stopped early, scoring {mean:.4g}")
                return
            trial.stage += 1

    def _has_all(self, trial: Trial, stage: int) -> bool:
        return all(len(trial.scores.get(seed, ())) > stage for seed in self._seeds)

    def say(self, line: str) -> None:
        if self._verbose:
            print(line, flush=True)
