"""What goes wrong for a reason that the user can fix. The command line prints only the message."""

import difflib
from collections.abc import Iterable


class KerasRLError(ValueError):
    """The base of every error that kerasrl raises on purpose."""


class SettingsError(KerasRLError):
    """A setting, config or argument that can't be used."""


class EnvError(KerasRLError):
    """An environment that can't be made, or that breaks Gymnasium's rules."""


class FileError(KerasRLError):
    """A file that is missing, damaged, of another kind, or in the way."""


class DemonstrationsError(KerasRLError):
    """Demonstrations that don't add up, or don't fit the environment."""


class TableError(KerasRLError):
    """A text table whose rows or numbers can't be read."""


class PricesError(KerasRLError):
    """Prices that can't be read, or can't be traded on."""


class ClusterError(KerasRLError):
    """Ray is missing, or can't be started or joined."""


class SweepError(KerasRLError):
    """A sweep in which no trial could be finished."""


class NonFiniteError(KerasRLError):
    """A NaN or infinite observation, reward or loss."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no choice is close."""
    spellings = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(word.lower(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]!r}?" if close else ""


def how_to_install(extra: str) -> str:
    """A line to append to a message."""
    return f'\nFrom a checkout of kerasrl: pip install ".[{extra}]"'
