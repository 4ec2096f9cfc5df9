"""Keeps users' texts out of logs. An exception's message may quote one, so only its type and place are written."""

import logging
import sys
import threading
import traceback
from typing import Any


def _without_message(error: BaseException) -> str:
    return f"{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__} (message withheld)"


def _record(*args: Any, **options: Any) -> logging.LogRecord:
    record = logging.LogRecord(*args, **options)
    if record.exc_info and (error := record.exc_info[1]):
        record.exc_text, record.exc_info = _without_message(error), None
    if isinstance(record.args, tuple):
        record.args = tuple(type(one).__name__ if isinstance(one, BaseException) else one for one in record.args)
    return record


def withhold_error_messages() -> None:
    """From now on, in this whole process: in every library's log, and for errors that nothing catches."""
    logging.setLogRecordFactory(_record)
    sys.excepthook = lambda _kind, error, _frames: print(_without_message(error), file=sys.stderr)
    threading.excepthook = lambda raised: sys.excepthook(raised.exc_type, raised.exc_value or raised.exc_type(), None)
