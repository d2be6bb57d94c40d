import asyncio

from reliability.server import sessions


def test_a_send_to_a_tab_that_has_just_closed_does_not_hide_that_it_closed():
    was_closed = []

    async def app(scope, receive, send):
        await send({"type": "websocket.send", "bytes": b"progress"})
        await receive()
        was_closed.append(sessions._was_closed.get())

    async def receive():
        return {"type": "websocket.disconnect", "code": 1001}

    async def send(message):
        raise OSError

    asyncio.run(sessions.note_closed_tabs(app)({"type": "websocket"}, receive, send))
    assert was_closed == [True]
