"""A progress timer's tick, at the one moment when it can do harm."""

import asyncio
from unittest.mock import MagicMock

from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime import Runtime
from streamlit.runtime.app_session import AppSession
from streamlit.runtime.script_data import ScriptData
from streamlit.runtime.scriptrunner.script_cache import ScriptCache

from mmice.ui.ticks import skip_ticks_while_busy

PAGE = """
import streamlit as st
st.fragment(lambda: st.text("Working"), run_every=1)()
st.stop()
"""


def test_a_tick_that_overtakes_a_runs_output_does_not_cost_the_page_its_timer(tmp_path, monkeypatch):
    (script := tmp_path / "page.py").write_text(PAGE)
    monkeypatch.setattr(Runtime, "_instance", MagicMock())
    skip_ticks_while_busy()

    async def sent(session):
        while session._scriptrunner:
            await asyncio.sleep(0.01)
        return session.flush_browser_queue()

    async def visit():
        session = AppSession(ScriptData(str(script)), MagicMock(), ScriptCache(), None, {})
        session.request_rerun(ClientState())
        (timer,) = [one.auto_rerun for one in await sent(session) if one.HasField("auto_rerun")]
        tick = ClientState(fragment_id=timer.fragment_id, is_auto_rerun=True)
        session.request_rerun(ClientState())
        session._scriptrunner._script_thread.join()  # a busy server has had no time to send anything yet
        session.request_rerun(tick)
        after_run = await sent(session)
        session.request_rerun(tick)
        return after_run, await sent(session)

    after_run, after_tick = asyncio.run(visit())
    assert any(one.HasField("auto_rerun") for one in after_run)
    assert "Working" in [one.delta.new_element.text.body for one in after_tick]
