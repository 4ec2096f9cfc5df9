"""`mmice` on a computer with no network, noting in a file each attempt to use one, and each file that it writes.

    python watched.py NOTES ARGUMENTS...
"""

import json
import os
import sys

from mmice.cli import main

_HERE = ("127.0.0.1", "localhost", "::1")
notes = open(sys.argv[1], "a", buffering=1, encoding="utf-8")  # noqa: SIM115, PTH123


def watch(event: str, args: tuple) -> None:
    if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) and not isinstance(args[0], int):
        print(json.dumps(["wrote", os.fsdecode(args[0])]), file=notes)
    elif event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        place = args[1] if event in ("socket.connect", "socket.sendto") else args
        print(json.dumps(["reached", str(place[0])]), file=notes)
        if place[0] not in _HERE:
            raise OSError("There is no network.")


sys.addaudithook(watch)
sys.exit(main(sys.argv[2:]))
