"""Ctrl-C and SIGTERM wait for the step to finish."""

import signal
import threading
from types import FrameType
from typing import Any, Self


class Interruption:
    """Holds back the first signal until the block ends. A second takes effect at once."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                if signal.getsignal(number) is not None:  # None: set outside Python, for good
                    self._handlers[number] = signal.signal(number, self._hold)
        return self

    def _hold(self, number: int, frame: FrameType | None) -> None:
        self.received = number
        self._restore()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def _restore(self) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._restore()
        if error_type is None and self.received == signal.SIGINT:
            raise KeyboardInterrupt
        if error_type is None and self.received is not None:
            signal.raise_signal(self.received)
