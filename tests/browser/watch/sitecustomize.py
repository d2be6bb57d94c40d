"""Loaded into a server under test. Notes each file opened for writing, and notes and stops any call to another host."""

import gc
import os
import signal
import sys
import threading

_NOTES = os.open(os.environ["WATCH_NOTES"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def _watch(event, arguments):
    if event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR):
        os.write(_NOTES, f"write {arguments[0]}\n".encode())
    elif event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0] if event.startswith("socket.get") else arguments[1][0]
        if host not in _LOOPBACK:
            os.write(_NOTES, f"host {host}\n".encode())
            raise OSError("Only loopback may be reached under test")


sys.addaudithook(_watch)


def _note_what_is_held(*_):
    """Without collecting first: the server must have let go by itself."""
    studies = sum(thread.name == "job" for thread in threading.enumerate())
    # Listing the objects would break a tuple that a running study is building.
    kinds = [] if studies else [type(each).__name__ for each in gc.get_objects()]
    os.write(_NOTES, f"held {kinds.count('Upload')} {kinds.count('Job')} {studies}\n".encode())


signal.signal(signal.SIGUSR1, _note_what_is_held)
