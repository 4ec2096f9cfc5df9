"""Keeps the timers that refresh a progress bar from freezing the page."""

from functools import cache

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession


@cache
def skip_ticks_while_busy() -> None:
    """A tick that comes after a run has ended, but before its output is sent, makes Streamlit discard that output.

    The page's new timer goes with it, so the page would wait for ever. Another tick always follows, so one is no loss.
    """
    request_rerun = AppSession.request_rerun

    def unless_busy(session: AppSession, client_state: ClientState | None) -> None:
        if not (client_state and client_state.is_auto_rerun and session._scriptrunner):
            request_rerun(session, client_state)

    AppSession.request_rerun = unless_busy  # type: ignore[method-assign, assignment]
