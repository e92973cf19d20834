"""A broker, a recorder and the dashboard's real server, in this process."""

import json
import socket
from contextlib import ExitStack, contextmanager
from functools import cached_property

import httpx

from stillwatch.protocol.messages import SettingsMessage
from stillwatch.protocol.topics import Subtopic
from stillwatch.settings.broker import BrokerSettings
from stillwatch.settings.detector import DetectorSettings
from stillwatch.settings.schema import Settings
from stillwatch_host import serving
from stillwatch_host.recorder import Recorder
from stillwatch_host.store import Store
from stillwatch_host.web.access import Access
from tests.edge.running_daemon import RunningDaemon
from tests.host.cameras import Camera, Ingester
from tests.rigs.mosquitto import Mosquitto
from tests.rigs.waiting import TIMEOUT, wait_until

PUBLIC_NAME = "cameras.example.org"


class Site(ExitStack):
    """`api` is a client with a token, and `stranger` one without."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.broker = self.enter_context(Mosquitto(folder / "broker"))
        self.store = self.enter_context(Store(folder / "data", create=True))
        self.access = Access(self.store.folder)
        self.token = self.access.add_token("tests")
        self.recorder = self.enter_context(Recorder(self.store, BrokerSettings.from_url(self.broker.url)))
        self.ingester = Ingester(self.store)
        self.ingester.feed.listen(self.recorder.feed.announce)
        listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = self.enter_context(serving.dashboard(listener, self.recorder, self.access, [PUBLIC_NAME]))
        self.api, self.stranger = self.client(self.token), self.client()
        assert self.recorder.mqtt.wait_until_connected(TIMEOUT)

    @cached_property
    def cookie(self):
        """The session cookie of a logged-in browser."""
        [(name, value)] = self.client().post("/login", data={"password": self.access.reset_password()}).cookies.items()
        return {"name": name, "value": value, "url": self.url}

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        client = httpx.Client(base_url=self.url, headers=headers, timeout=TIMEOUT, trust_env=False, verify=False)
        return self.enter_context(client)

    def get(self, path, **parameters):
        return self.api.get(path, params=parameters).raise_for_status().json()

    def add_camera(self, name, *, can=("set", "tracks"), settings=None, zones=(), least_size=0.0005, **status):
        """A camera that accepts every command and sends only what a test tells it to."""
        camera = self.enter_context(Camera(self.broker.url, name))
        usual = DetectorSettings(zones=zones, least_size=least_size).model_dump(mode="json")
        message = SettingsMessage(settings=settings or usual)
        camera.publish(Subtopic.SETTINGS, message.encode(), retain=True)
        camera.publish(Subtopic.STATUS, camera.status(can=can).model_copy(update=status).encode(), retain=True)
        self._wait_for(name)
        return camera

    def add_daemon(self, name, **settings):
        daemon = self.enter_context(RunningDaemon(daemon_settings(name, self.broker, self.folder, **settings)))
        self._wait_for(name)
        return daemon

    def _wait_for(self, name):
        wait_until(lambda: (state := self.recorder.camera(name)) and state.online and state.status and state.settings)

    @contextmanager
    def stream(self, client=None, **parameters):
        """The server-sent events, as pairs of kind and data."""
        with (client or self.api).stream("GET", "/api/stream", params=parameters) as response:
            lines = filter(None, response.raise_for_status().iter_lines())
            yield ((kind[len("event: ") :], json.loads(next(lines)[len("data: ") :])) for kind in lines)


def daemon_settings(name, broker, folder, **settings):
    usual = {"name": name, "broker": broker.url, "state": folder / name, "quiet_time": 1, "speed": 10}
    return Settings.model_validate(usual | settings)
