"""Keeps other sites away from the app, the browser away from other hosts, and uploads off the disk."""

from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers, MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = {
    # Streamlit and Plotly need inline code; what matters is that no other host is listed.
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'",
    "Referrer-Policy": "same-origin",
}


def keep_uploads_in_memory() -> None:
    """Starlette would move an upload of over 1 MB to a temporary file. Streamlit caps the size itself."""
    MultiPartParser.spool_max_size = 0  # no size is too large


def _is_foreign(headers: Headers) -> bool:
    """A foreign Host is a site that has pointed its own name at this computer; a foreign Origin is another page."""
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        known = urlsplit(f"//{host}").hostname in st.get_option("server.allowedHosts")
        return not known or (origin is not None and urlsplit(origin).netloc != host)
    except ValueError:
        return True


class SameOriginOnly:
    """ASGI middleware that refuses other sites' requests, and tells the browser to load nothing from other hosts.

    Streamlit checks websockets alone, trusts every port of this computer, and looks up its own public address on the
    internet when it meets a foreign Origin.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if scope["path"].startswith("/media/"):  # downloads, which hold texts
                    headers["Cache-Control"] = "no-store"
            await send(message)

        if scope["type"] == "lifespan" or not _is_foreign(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse("This Host or Origin is not the app's own.", 403)(scope, receive, send)
