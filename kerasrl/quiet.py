"""Keeps TensorFlow's start-up notices off the screen without changing its log level."""

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2
_NOTICE = re.compile(
    rb"I\d{4} |[\d-]+ [\d:.]+: I |WARNING: All log messages before|To enable the following instr"
    rb"|.*failed call to cuInit|=== Source Location Trace|external/xla/.*/cuda_status"
    rb"|.*oneDNN supports DT_"
)


@contextmanager
def without_start_up_logs() -> Iterator[None]:
    """Holds back what is written to standard error, then passes on all but those notices.

    They come from C++, some before any log level is read, so only the descriptor can catch them.
    """
    if sys.stderr is None:
        yield
        return
    sys.stderr.flush()
    with tempfile.TemporaryFile() as held, os.fdopen(os.dup(_STDERR), "wb") as screen:
        os.dup2(held.fileno(), _STDERR)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(screen.fileno(), _STDERR)
            held.seek(0)
            screen.writelines(line for line in held if line.strip() and not _NOTICE.match(line))
