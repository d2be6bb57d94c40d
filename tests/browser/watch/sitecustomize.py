"""Loaded into a server under test. Notes each file opened for writing, and notes and stops any call to another host."""

import os
import sys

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
