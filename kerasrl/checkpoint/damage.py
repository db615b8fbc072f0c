"""One error for all the ways in which a file's contents can trip the code that reads them."""

import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kerasrl.errors import FileError, KerasRLError

# How h5py, zipfile, NumPy, Gymnasium and Keras fail on what a damaged file holds.
_DAMAGE = (
    *(OSError, EOFError, RuntimeError, LookupError, ValueError, TypeError, AttributeError),
    *(AssertionError, ArithmeticError, SyntaxError, tokenize.TokenError),
    *(zipfile.BadZipFile, zlib.error),
)


@contextmanager
def reading(path: Path, verdict: str = "is damaged") -> Iterator[None]:
    """Keep the user's own code outside this, or its faults are blamed on the file."""
    try:
        yield
    except KerasRLError:
        raise
    except PermissionError:
        raise FileError(f"Can't read {path}: permission denied.") from None
    except _DAMAGE as error:
        is_key = isinstance(error, KeyError) and " " not in str(error)
        cause = f"{error} is missing" if is_key else str(error).rstrip(".")
        raise FileError(f"{path} {verdict}: {cause}.") from error
