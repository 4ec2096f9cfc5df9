"""With this folder on PYTHONPATH, Python and every Python that it starts are on a computer with no network.

Each attempt to use one, and each file opened for writing, is noted in the file that WATCHED names.
"""

import json
import os
import sys

_HERE = ("127.0.0.1", "localhost", "::1")
_notes = open(os.environ["WATCHED"], "a", buffering=1, encoding="utf-8")  # noqa: SIM115, PTH123


def _note(kind, what):
    _notes.write(json.dumps([kind, what]) + "\n")


def _watch(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int)
    if writes or event == "sqlite3.connect":
        _note("wrote", os.fsdecode(args[0]))
    elif event in ("socket.connect", "socket.sendto"):
        _note("connected", str(args[1]))
        if isinstance(args[1], tuple) and args[1][0] not in _HERE:
            raise OSError("There is no network.")
    elif event in ("socket.getaddrinfo", "socket.gethostbyname") and args[0] not in _HERE:
        _note("connected", str(args[0]))
        raise OSError("There is no network.")


sys.addaudithook(_watch)
_note("started", " ".join(sys.orig_argv))
