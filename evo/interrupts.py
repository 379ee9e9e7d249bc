"""Turn Ctrl-C and SIGTERM into a request to stop between generations."""

import logging
import signal
import threading
from typing import Any, Self


class Interrupts:
    """Inside a `with` block the first signal is only noted. A second one acts as it normally would."""

    def __init__(self) -> None:
        self.received: int | None = None
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers[number] = signal.signal(number, self._note)
        return self

    def _note(self, number: int, frame: object) -> None:
        self.received = number
        self.__exit__()

    def exit_if_terminated(self, when: str) -> None:
        """Whoever sent SIGTERM wants the process gone, so a script must not go on to its next step."""
        if self.received == signal.SIGTERM:
            logging.getLogger("evoworlds").warning(f"Terminated {when}.")
            raise SystemExit(128 + signal.SIGTERM)

    def __exit__(self, *error: object) -> None:
        while self._handlers:
            number, handler = self._handlers.popitem()
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
