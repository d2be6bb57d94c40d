"""The privacy defaults that Streamlit has no option for."""

import logging
import threading
import traceback
from functools import cache
from typing import Any

from reliability.server import internals


@cache
def protect_process() -> None:
    """Keep uploads off the disk, exceptions' messages out of the log, and the server from calling other hosts."""
    internals.keep_uploads_in_memory()
    internals.stop_address_lookups()
    logging.setLogRecordFactory(_RecordWithoutMessages)
    threading.excepthook = _log_thread_failure


class _RecordWithoutMessages(logging.LogRecord):
    """An exception's message can quote a patient's values, so only its type and place are kept."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.msg = _type_if_exception(self.msg)
        if isinstance(self.args, tuple):
            self.args = tuple(map(_type_if_exception, self.args))
        if self.exc_info and (error := self.exc_info[1]) is not None:
            self.exc_text = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
            self.exc_info = None


def _type_if_exception(value: Any) -> Any:
    return type(value).__name__ if isinstance(value, BaseException) else value


def _log_thread_failure(failure: threading.ExceptHookArgs) -> None:
    logging.getLogger(__name__).error("Uncaught exception in a thread", exc_info=failure.exc_value)
