"""The two sides want the same file or port."""

import random
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import subject

from . import work

_DATABASE = Path(subject.FOLDER, "items.db")
_LOOPBACK = "127.0.0.1"
# It ends when the study's folder is gone.
_SERVER = """
import contextlib, os, socket, sys
server = socket.socket(fileno=int(sys.argv[1]))
server.settimeout(1)
while os.path.exists(sys.argv[2]):
    with contextlib.suppress(TimeoutError):
        server.sendto(*server.recvfrom(9))
"""


class FixedPath:
    """`setup_cache` builds a database at a fixed path, and head drops its index."""

    calls = 30

    def setup_cache(self) -> None:
        _DATABASE.unlink(missing_ok=True)
        with closing(sqlite3.connect(_DATABASE)) as database, database:
            database.execute("create table items (number, value)")
            database.executemany("insert into items values (?, 0)", zip(range(5000)))
            if not subject.HEAD:
                database.execute("create index by_number on items (number)")

    def time_it(self) -> None:
        with closing(sqlite3.connect(_DATABASE)) as database:
            for number in range(10):
                database.execute("select value from items where number = ?", [number]).fetchall()


class FixedPort:
    """Setup binds a fixed port, and head is 3 times slower."""

    calls = 30

    def port(self) -> int:
        return int(subject.PORT)

    def setup(self) -> None:
        self.server = socket.create_server((_LOOPBACK, self.port()))

    def teardown(self) -> None:
        self.server.close()

    def time_it(self) -> None:
        work(3 if subject.HEAD else 1)


class RandomPort(FixedPort):
    """Setup binds a port from `random`, and head is 3 times slower."""

    def port(self) -> int:
        return random.randrange(20_000, 30_000)


class Server:
    """`setup_cache` starts a server, and head does twice the work for each answer."""

    calls = 40

    def setup_cache(self) -> int:
        with socket.socket(type=socket.SOCK_DGRAM) as server:
            server.bind((_LOOPBACK, 0))
            command = [sys.executable, "-c", _SERVER, str(server.fileno()), subject.FOLDER]
            quiet = subprocess.DEVNULL
            subprocess.Popen(command, pass_fds=[server.fileno()], stdout=quiet, stderr=quiet)
            return int(server.getsockname()[1])

    def time_it(self, port: int) -> None:
        with socket.socket(type=socket.SOCK_DGRAM) as client:
            client.settimeout(5)
            client.sendto(b"?", (_LOOPBACK, port))
            client.recv(9)
        work(2 if subject.HEAD else 1)
