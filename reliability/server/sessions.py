"""What becomes of a tab's data when its connection ends. Streamlit alone frees it only when another tab's does."""

import asyncio
import gc
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reliability.server import internals

CLOSED_TAB_SECONDS = 5.0
_GOING_AWAY = 1001
"""The code with which a browser leaves a page that is closed or reloaded. Such a page never comes back."""
_MOST_PARKED = 500
_was_closed: ContextVar[bool] = ContextVar("was closed", default=False)


def note_closed_tabs(app: ASGIApp) -> ASGIApp:
    """Middleware. The session is parked by the same task that hears how its connection ended."""

    async def noting(scope: Scope, receive: Receive, send: Send) -> None:
        async def heard() -> Message:
            message = await receive()
            if message["type"] == "websocket.disconnect":
                _was_closed.set(message.get("code") == _GOING_AWAY)
            return message

        async def sent(message: Message) -> None:
            # On a failed send, another task would park the session first, and as if its connection were only lost.
            with suppress(OSError):
                await send(message)

        await app(scope, *((heard, sent) if scope["type"] == "websocket" else (receive, send)))

    return noting


class ParkedSessions:
    """Streamlit's storage for sessions with no connection, each ended by a timer of its own."""

    def __init__(self, ttl_seconds: float) -> None:
        self._seconds = ttl_seconds
        self._parked: dict[str, tuple[Any, asyncio.TimerHandle]] = {}

    def get(self, session_id: str) -> Any:
        return self._parked.get(session_id, (None,))[0]

    def save(self, info: Any) -> None:
        loop, seconds = asyncio.get_running_loop(), CLOSED_TAB_SECONDS if _was_closed.get() else self._seconds
        self._parked[info.session.id] = info, loop.call_later(seconds, self._end, info.session.id)
        if len(self._parked) > _MOST_PARKED:
            loop.call_soon(self._end, next(iter(self._parked)))

    def delete(self, session_id: str) -> None:
        self._parked.pop(session_id)[1].cancel()

    def list(self) -> list[Any]:
        return [info for info, _ in self._parked.values()]

    def _end(self, session_id: str) -> None:
        if info := self.get(session_id):
            internals.end_session(info.session)
            del info
            gc.collect()  # A quiet server would not collect for hours.
