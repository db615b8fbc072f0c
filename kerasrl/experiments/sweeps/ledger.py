"""What a sweep has been asked and has found, kept in its folder as plain JSON."""

from pathlib import Path
from typing import Any, Self

import pydantic

from kerasrl.checkpoint.atomic import replacing
from kerasrl.errors import FileError

FILE = "sweep.json"


class Trial(pydantic.BaseModel):
    point: dict[str, int | float]  # as Optuna sees it
    settings: dict[str, Any]
    scores: dict[int, list[float]] = {}  # by seed, after each stage
    stage: int = 0  # the furthest that its runs may train
    is_stopped: bool = False
    error: str | None = None

    def scores_after(self, stage: int) -> list[float]:
        return [scores[stage] for _, scores in sorted(self.scores.items()) if len(scores) > stage]


class Ledger(pydantic.BaseModel):
    config: dict[str, Any]
    space: dict[str, Any]
    threads: int
    trials: list[Trial] = []

    def continued(self, folder: Path) -> Self:
        """The folder's own ledger, if it is of the same sweep as this new one."""
        path = folder / FILE
        if not path.exists():
            if folder.is_dir() and any(folder.glob("[!.]*")):
                raise FileError(f"{folder} holds files, and no sweep. Choose another folder.")
            return self
        try:
            stored = self.model_validate_json(path.read_bytes())
        except pydantic.ValidationError:
            raise FileError(f"{path} is damaged, so this sweep can't go on.") from None
        ours, theirs = self._asked(), stored._asked()
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                raise FileError(
                    f"{folder} holds another sweep: its {name} is {theirs.get(name, 'unset')}, "
                    f"not {ours.get(name, 'unset')}. Choose another folder."
                )
        for trial in stored.trials:
            trial.error = None  # its cause may have been put right
        return stored

    def _asked(self) -> dict[str, Any]:
        searched = {f"search of {name}": entry for name, entry in self.space.items()}
        return self.config | searched | {"number of threads": self.threads}

    def save(self, folder: Path) -> None:
        with replacing(folder / FILE) as partial:
            partial.write_text(self.model_dump_json(indent=1), encoding="utf-8")


def trial_name(number: int) -> str:
    return f"trial-{number}"


def run_name(number: int, seed: int) -> str:
    return f"{trial_name(number)}/seed-{seed}"
