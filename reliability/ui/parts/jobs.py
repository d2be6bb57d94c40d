"""Work running in the background for one user. It outlives a change of page, but not the session."""

import logging
import threading
import traceback
import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from reliability.errors import InputError
from reliability.parallel import Progress

_FAILED = "The work stopped on an unexpected error ({}). Nothing you entered is lost; other settings may work."


class _Cancelled(Exception):
    pass


@dataclass
class _State:
    """What the thread shares with its job. It holds no reference to the job, which can so be dropped."""

    cancelled: threading.Event = field(default_factory=threading.Event)
    fraction: float = 0.0
    result: Any = None
    error: InputError | None = None

    def progress(self, fraction: float) -> None:
        if self.cancelled.is_set():
            raise _Cancelled
        self.fraction = fraction

    def run(self, compute: Callable[[Progress], object]) -> None:
        try:
            self.result = compute(self.progress)
        except _Cancelled:
            pass
        except InputError as error:
            self.error = error.with_traceback(None)
        except Exception as error:
            # Its message could quote a patient, so only its type and place are kept.
            kind, place = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("A job failed:\n%s%s", place, kind)
            self.error = InputError(_FAILED.format(kind))


class Job:
    """Starts at once. A job that is dropped with its session is cancelled."""

    def __init__(self, compute: Callable[[Progress], object], key: object = None, slow_part: Hashable = None) -> None:
        self.key, self.slow_part, self._state = key, slow_part, _State()
        self._thread = threading.Thread(target=self._state.run, args=(compute,), name="job", daemon=True)
        weakref.finalize(self, self._state.cancelled.set)
        self._thread.start()

    def cancel(self) -> None:
        self._state.cancelled.set()

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    @property
    def is_cancelled(self) -> bool:
        return self._state.cancelled.is_set()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive() and not self.is_cancelled

    @property
    def fraction(self) -> float:
        return min(self._state.fraction, 1.0)

    @property
    def result(self) -> Any:
        """None unless it has finished."""
        return self._state.result

    @property
    def error(self) -> InputError | None:
        return self._state.error
