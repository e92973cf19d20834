import pytest

from tests.micro.rig import run
from tests.rigs.certificates import Certificates
from tests.rigs.waiting import wait_until

LOGIN = {"username": "shed", "password": 'pä$$ "word"'}


def test_it_logs_in_with_a_password(start_broker, subscribe, start_node):
    broker = start_broker(passwords={"shed": LOGIN["password"]})
    start_node(broker, **LOGIN)
    subscribe(broker, **LOGIN).wait_for("stillwatch/shed/availability", b"online")


def test_its_client_id_has_no_slash_which_mosquitto_denies_under_some_plug_ins(broker, start_node):
    start_node(broker, prefix="home/cameras")
    broker.process.wait_for_output(" as home.cameras.shed.micro ")


def test_the_heap_holds_tls_and_a_full_memory_of_events(start_broker, subscribe, start_node):
    broker = start_broker(tls=True)
    subscriber = subscribe(broker)
    node = start_node(broker, ca=broker.certificates.ca.read_text())
    subscriber.wait_for("stillwatch/shed/availability", b"online")
    node.command(*["visit"] * 13)
    broker.restart()
    node.command("skip")
    wait_until(lambda: node.process.output.count("Connected to") == 2, lambda: node.process.output)
    node.command("visit")
    status = subscribe(broker).wait_for("stillwatch/shed/status").json
    assert status["memory"] < 230_000


def test_a_wrong_password_is_named_and_detection_goes_on(start_broker, start_node):
    node = start_node(start_broker(passwords={"shed": "another"}), **LOGIN)
    node.process.wait_for_output("it refuses the username or password")
    node.command("visit")
    node.process.wait_for_output("Motion.")


def test_it_does_not_trust_a_broker_that_another_authority_signed(start_broker, start_node, tmp_path):
    broker = start_broker(tls=True)
    node = start_node(broker, ca=Certificates(tmp_path / "another").ca.read_text(), **LOGIN)
    node.process.wait_for_output("not correctly signed")
    assert "New client connected" not in broker.process.output


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ("name='front door'", "name: use up to 40"),
        ("name='a' * 41", "name: use up to 40"),
        ("url='nas.local'", "url: write it as"),
        ("url='mqtt://nas:70000'", "url: write it as"),
        ("url='mqtts://nas'", "ca: mqtts:// needs"),
        ("ca='x'", "ca: mqtts:// needs"),
        ("url='mqtts://nas', ca='CERTIFICATE'", "ca: paste one whole"),
        ("password='x'", "password: it needs a username"),
        ("username='shed', password=1234", "password: give text in quotes"),
        ("prefix='a/#'", "prefix: give a topic"),
        ("home_assistant='no'", "home_assistant: write True or False"),
        ("quiet_time='5'", "quiet_time: give a number from 0.1 to 120"),
        ("sensitivity=float('nan')", "sensitivity: give a number"),
    ],
)
def test_a_bad_setting_is_named(change, error):
    code = f"from stillwatch_micro.settings import *; Settings(**dict(dict(name='shed', url='mqtt://nas'), {change}))"
    with pytest.raises(AssertionError, match=f"ValueError: {error}"):
        run("-c", code)


def test_settings_may_be_typed_loosely():
    code = """
import json
from stillwatch_micro.settings import Settings
s = Settings(name=" Shed ", url="mqtt://nas.local/ ", prefix="barn/")
print(json.dumps([s.topic("event"), s.host, s.port]))"""
    assert run("-c", code) == ["barn/shed/event", "nas.local", 1883]
