"""A TCP relay between the browser and the dashboard, which can refuse connections or hold their bytes back."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url):
        self._target = "127.0.0.1", urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self._sockets, self._refusing, self._flowing = [], False, threading.Event()
        self._flowing.set()

    def cut(self):
        """As when the host stops."""
        self._refusing = True
        for each in self._sockets.copy():
            _shut(each)

    def freeze(self):
        """As when a cable is pulled: nothing is closed, and nothing arrives."""
        self._flowing.clear()

    def restore(self):
        self._refusing = False
        self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._refusing:
                    near.close()
                    continue
                far = socket.create_connection(self._target)
                self._sockets += near, far
                for ends in (near, far), (far, near):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                target.sendall(data)
        _shut(target)

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.restore()
        for each in self._listener, *self._sockets:
            _shut(each)
            each.close()


def _shut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
