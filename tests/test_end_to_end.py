"""The whole path, in real processes: simulated camera, Mosquitto, recorder, `events` and `replay`."""

import json
from io import BytesIO

from PIL import Image

from stillwatch_host.store import Store
from tests.rigs.processes import free_port
from tests.rigs.waiting import wait_until


def test_a_simulated_visit_is_published_recorded_listed_and_replayed(launch, broker, subscriber, tmp_path):
    on_the_broker = "--broker", broker.url
    serve = launch("stillwatch", "serve", *on_the_broker, "--listen", f"127.0.0.1:{free_port()}")
    (tmp_path / "edge.yaml").write_text("width: 320\nquiet_time: 1\n")
    flags = "--config", "edge.yaml", "--source", "simulated", "--name", "porch", "--speed", 8
    camera = launch("stillwatch-edge", "run", *flags, *on_the_broker)
    serve.wait_for_output("Dashboard:")
    subscriber.wait_for("stillwatch/porch/event", lambda event: event.json["phase"] == "end", timeout=120)
    assert subscriber.ask("porch", "disarm")["ok"]
    ends = [event.json for event in subscriber.on("stillwatch/porch/event") if event.json["phase"] == "end"]
    masks = subscriber.payloads("stillwatch/porch/mask")
    assert Image.open(BytesIO(masks[0]), formats=["PNG"]).getextrema() == (0, 255)

    with Store(tmp_path / "xdg-data/stillwatch") as store:
        wait_until(lambda: (last := store.events.get(ends[-1]["id"])) and last.ending and store.pictures.clip(last))
    listing = launch("stillwatch", "events", "--json")
    assert listing.wait() == 0
    listed = [json.loads(line) for line in listing.stdout.splitlines()]
    assert list(map(essence, listed)) == list(map(essence, ends))

    assert launch("stillwatch", "replay", *on_the_broker, "--speed", "max").wait() == 0
    subscriber.ask("porch", "get")  # its reply comes after all of the replay
    replayed = [event.json for event in subscriber.on("stillwatch-replay/porch/event") if event.json["phase"] == "end"]
    assert list(map(essence, replayed)) == list(map(essence, ends))
    assert all(event["replay"] for event in replayed)
    assert sorted(subscriber.payloads("stillwatch-replay/porch/mask")) == sorted(masks)
    assert subscriber.payloads("stillwatch/porch/mask") == masks

    assert (camera.stop(), serve.stop()) == (0, 0)
    assert "Traceback" not in camera.output + serve.output


def essence(event):
    return event["id"], event["camera"], event["ending"], event["duration"], event["boxes"]
