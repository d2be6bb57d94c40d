"""Start the real `hedgedx` server and a browser, and wait for them. The benchmarks use this too."""

import os
import shutil
import socket
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright
from streamlit.source_util import page_icon_and_name

from reliability.paths import ROOT
from tasks import installed_browser

HEDGEDX = shutil.which("hedgedx", path=sysconfig.get_path("scripts"))
VIEWPORT = {"width": 1366, "height": 768}
PATIENCE_SECONDS = 120
_LEAN = ("--disable-gpu", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess")
"""Chromium's own interface would take processor time from the tests."""

# The page can look idle between an edit and the run that it causes, so the runs are followed on the websocket.
# The numbers are fields of Streamlit's BackMsg and ForwardMsg protobufs.
_FOLLOW_RUNS = """
(() => {
    const RERUN = 11, UPLOAD = 16, NEW_SESSION = 4, FINISHED = 6, EARLY_FOR_RERUN = 2;
    const fields = (data) => {
        const bytes = new Uint8Array(data), found = new Map();
        let at = 0;
        const varint = () => {
            let value = 0, scale = 1;
            do { value += (bytes[at] & 127) * scale; scale *= 128; } while (bytes[at++] & 128);
            return value;
        };
        while (at < bytes.length) {
            const tag = varint(), value = varint();
            found.set(tag >> 3, value);
            if ((tag & 7) === 2) at += value;
        }
        return found;
    };
    window.run = "asked";
    window.WebSocket = class extends WebSocket {
        constructor(...parts) {
            super(...parts);
            this.addEventListener("message", ({data}) => {
                const message = fields(data);
                if (message.has(NEW_SESSION)) window.run = "running";
                if (window.run === "running" && message.has(FINISHED) && message.get(FINISHED) !== EARLY_FOR_RERUN)
                    window.run = "finished";
            });
        }
        send(data) {
            if (fields(data).has(RERUN) || fields(data).has(UPLOAD)) window.run = "asked";
            super.send(data);
        }
    };
})();
"""
_SETTLED = """
() => {
    const isIdle = window.run === "finished"
        && document.querySelector('[data-testid="stApp"][data-test-script-state="notRunning"]')
        && !document.querySelector('[data-testid="stSkeleton"], [data-testid="stAppSkeleton"], [data-stale="true"]')
        && !document.querySelector('[data-testid="stProgress"]');
    window.idleFrames = isIdle ? window.idleFrames + 1 : 0;
    return window.idleFrames > 3;
}
"""


@dataclass(frozen=True)
class App:
    """A running server. Whatever it writes is under `folder`, which is also its working folder."""

    url: str
    folder: Path
    pid: int

    log = property(lambda self: self.folder / "server.log")
    home = property(lambda self: self.folder / "home")
    temp = property(lambda self: self.folder / "temp")
    data = property(lambda self: self.folder / "data")


def page_paths():
    """The path of every page, found as Streamlit finds them."""
    return ["/", *(f"/{page_icon_and_name(script)[1]}" for script in sorted((ROOT / "pages").glob("[!_]*.py")))]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def private_environment(folder):
    """This process's environment, with the user's home, temporary and data folders moved under `folder`."""
    names = {"home": ["HOME", "USERPROFILE"], "temp": ["TMPDIR", "TEMP", "TMP"], "data": ["HEDGEDX_DATA"]}
    dropped = ("HEDGEDX_", "XDG_", "NUMBA_CACHE", "PYTHONPYCACHE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    for place, variables in names.items():
        (folder / place).mkdir(parents=True, exist_ok=True)
        environment |= dict.fromkeys(variables, str(folder / place))
    return environment


@contextmanager
def listening(command, port, log, **options):
    """Run `command`, from the moment it listens on a loopback port until the block ends."""
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not _is_listening(port):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)
        yield process
    finally:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serve(folder, *arguments, command=(HEDGEDX,), port=None, environment=()):
    port = port or free_port()
    variables = private_environment(folder) | dict(environment)
    command = [*command, "--port", str(port), *map(str, arguments)]
    with listening(command, port, folder / "server.log", cwd=folder, env=variables) as process:
        yield App(f"http://127.0.0.1:{port}", folder, process.pid)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=installed_browser(),
            # Names under .test lead to loopback. A request to any other host is seen by the tests, but goes nowhere.
            args=[
                "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
                *_LEAN,
            ],
        )


@contextmanager
def new_page(browser, **options):
    """A new user: a page with cookies and storage of its own."""
    with browser.new_context(**{"viewport": VIEWPORT, "reduced_motion": "reduce", **options}) as context:
        context.set_default_timeout(60_000)
        context.add_init_script(_FOLLOW_RUNS)
        yield context.new_page()


def choose(page, label, option):
    """Pick from a drop-down list, and wait for the page."""
    box = page.get_by_role("combobox", name=label)
    box.click()
    if box.is_editable():
        box.fill(option)
    page.get_by_role("option", name=option).first.click()
    settle(page)


def settle(page):
    """Wait until Streamlit has finished and drawn every run asked for so far, and the work that they began."""
    page.evaluate("window.idleFrames = 0")
    page.wait_for_function(_SETTLED)
