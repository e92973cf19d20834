"""From a camera's crops to the host's topics, on a real broker."""

import json
import time

from stillwatch_host.labelling import labelling
from tests.host.labels.visitors import crop_record
from tests.rigs.visits import write_visits
from tests.rigs.waiting import wait_until

PORCH = "stillwatch/porch"


def test_a_sensor_is_on_from_the_label_to_the_end_of_the_event(recorder, camera, subscriber, model):
    with labelling(recorder, lambda: model):
        camera.report()
        subscriber.wait_for(f"{PORCH}/labelling", b"ON")
        id, (*records, end) = camera.event()
        camera.send([*records, crop_record(camera, id, "person")])
        subscriber.wait_for(f"{PORCH}/label/person", b"ON")
        camera.send([end])
        wait_until(lambda: subscriber.payloads(f"{PORCH}/label/person")[-2:] == [b"ON", b"OFF"])
    [message] = [each.json for each in subscriber.on(f"{PORCH}/labels")]
    assert message["objects"][0].pop("score") > 0.9
    objects = [{"object": 1, "label": "person"}]
    assert message == {"v": 1, "id": id, "camera": "porch", "labels": ["person"], "objects": objects}
    assert set(subscriber.payloads(f"{PORCH}/label/vehicle")) == {b"OFF"}


def test_a_late_event_is_labelled_but_only_a_recent_one_sets_off_a_sensor(recorder, camera, subscriber, model):
    with labelling(recorder, lambda: model):
        id, _ = camera.event(time.time() - 600)
        crop_record(camera, id, "vehicle")
        camera.report()
        assert subscriber.wait_for(f"{PORCH}/labels").json["late"]
        id, records = camera.event()
        camera.send([*records, crop_record(camera, id, "person")])
        wait_until(lambda: subscriber.payloads(f"{PORCH}/label/person")[-2:] == [b"ON", b"OFF"])
    assert b"ON" not in subscriber.payloads(f"{PORCH}/label/vehicle")


def test_only_a_host_that_asked_for_crops_calls_them_off(recorder, camera, subscriber, model):
    camera.report()
    wait_until(lambda: (state := recorder.camera("porch")) and state.online)
    for load_model in None, lambda: model, None:
        with labelling(recorder, load_model):
            pass
    subscriber.wait_for(f"{PORCH}/labelling", b"OFF")
    assert subscriber.payloads(f"{PORCH}/labelling") == [b"ON", b"OFF"]


def test_recording_goes_on_without_a_model(serve, broker, camera, catch_up, store, tmp_path):
    process = serve("--broker", broker.url, "--labels-model", tmp_path / "absent")
    process.wait_for_output("there is no model.safetensors")
    id, records = camera.event()
    camera.send([*records, crop_record(camera, id, "person")])
    catch_up()
    assert store.events.get(id).ending == "quiet"
    assert process.stop() == 0


def test_a_visit_from_before_labelling_is_labelled_from_its_clip(recorder, launch, broker, run, model, tmp_path):
    video = write_visits(tmp_path / "visit.mp4", width=320)
    options = "--name", "porch", "--broker", broker.url, "--source", video, "--speed", "10"
    assert launch("stillwatch-edge", "run", *options).wait() == 0
    assert not run("events", "--json", "--label", "person").stdout
    assert "person: 1" in run("label").stdout
    assert json.loads(run("events", "--json", "--label", "person").stdout)["labels"] == ["person"]
