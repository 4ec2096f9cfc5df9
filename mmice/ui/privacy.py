"""Keeps users' texts out of the server's log, and the browser away from other hosts."""

import logging
import traceback

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Streamlit and Plotly need inline code; what matters is that no other host is listed.
CONTENT_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"


class OmitErrorMessages(logging.Filter):
    """Logs an exception's type and place but not its message, which may quote a text."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            record.exc_text = f"{frames}{type(error).__name__} (message withheld)"
            record.exc_info = None
        return True


def private_logger(name: str) -> logging.Logger:
    """The named logger, from now on without exceptions' messages."""
    logger = logging.getLogger(name)
    logger.addFilter(OmitErrorMessages())
    return logger


class SameOriginOnly:
    """ASGI middleware that tells the browser to load nothing from any other host."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = CONTENT_POLICY
            await send(message)

        await self.app(scope, receive, send_with_policy)
