"""A user of the running app without a browser, speaking Streamlit's own protocol."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from reliability.ui.parts.waiting import POLL_SECONDS


@dataclass
class Screen:
    """What one run of a page drew: each piece of HTML with the seconds until it came."""

    html: list[tuple[str, float]] = field(default_factory=list)
    buttons: dict[str, str] = field(default_factory=dict)
    exceptions: int = 0
    seconds: float = 0.0


@dataclass
class HeadlessUser:
    connection: ClientConnection
    page: str
    boxes: dict[str, str] = field(default_factory=dict)
    segments: dict[str, str] = field(default_factory=dict)
    """Widgets' ids, by the last part of their keys."""
    entered: dict[str, WidgetState] = field(default_factory=dict)

    def enter(self, key: str, text: str) -> None:
        """Type in a box, or pick from a drop-down list."""
        self.entered[key] = WidgetState(id=self.boxes[key], string_value=text)

    def select(self, key: str, option: str) -> None:
        """Pick a segment of a segmented control."""
        self.entered[key] = WidgetState(id=self.segments[key], string_array_value={"data": [option]})

    async def run_to_the_end(self) -> Screen:
        """As a browser does, look again while work runs in the background. The times count from the first run."""
        start = time.perf_counter()
        screen = await self.run(start=start)
        while "Cancel" in screen.buttons:
            await asyncio.sleep(POLL_SECONDS)
            screen = await self.run(start=start)
        return screen

    async def run(self, button: str | None = None, start: float | None = None) -> Screen:
        """Send what was entered, and a click on the button with this id, and read the page to its end."""
        clicks = [WidgetState(id=button, trigger_value=True)] if button else []
        request = {"page_name": self.page, "widget_states": {"widgets": [*self.entered.values(), *clicks]}}
        screen, start = Screen(), start or time.perf_counter()
        await self.connection.send(BackMsg(rerun_script=request).SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self.connection.recv())
            screen.seconds = time.perf_counter() - start
            if message.HasField("script_finished") and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                return screen
            element = message.delta.new_element
            match kind := element.WhichOneof("type"):
                case "html":
                    screen.html.append((element.html.body, screen.seconds))
                case "exception":
                    screen.exceptions += 1
                case "button":
                    screen.buttons[element.button.label] = element.button.id
                case "text_input" | "selectbox" | "button_group":
                    identifier = getattr(element, kind).id
                    ids = self.segments if kind == "button_group" else self.boxes
                    if not (key := identifier.split("-", 2)[-1]).startswith("unit/"):
                        ids[key.rpartition("/")[2]] = identifier


@asynccontextmanager
async def headless_user(url: str, page: str = "") -> AsyncIterator[HeadlessUser]:
    """A new user, with the page open."""
    stream = f"{url.replace('http', 'ws', 1)}/_stcore/stream"
    async with connect(stream, max_size=None, proxy=None, open_timeout=60) as connection:
        user = HeadlessUser(connection, page)
        await user.run()
        yield user
