"""What docs/micropython.md tells people to do."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

from stillwatch_host.addresses import Address
from stillwatch_host.broker.private import PrivateBroker
from stillwatch_host.commands.pair import pair
from stillwatch_host.recorder import Recorder
from tests.micro.rig import ENVIRONMENT, SOURCE, micropython, run
from tests.rigs.processes import program
from tests.rigs.waiting import wait_until

MANUAL = (Path(__file__).parents[2] / "docs/micropython.md").read_text()


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.S)[1]


@pytest.mark.parametrize(("architecture", "code"), [("xtensawin", 10), ("armv7emsp", 7)])
def test_it_compiles_for_both_kinds_of_board(architecture, code, tmp_path):
    (tmp_path / "edge").symlink_to(SOURCE.parent)
    path = f"{program('mpy-cross').parent}:{os.environ['PATH']}"
    script = example("sh").replace("xtensawin", architecture)
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, env={"PATH": path}, check=True)
    built = tmp_path / "build/stillwatch_micro"
    assert {file.stem for file in built.iterdir()} == {file.stem for file in SOURCE.glob("stillwatch_micro/*.py")}
    assert (built / "mixture.mpy").read_bytes()[2] >> 2 == code  # it holds machine code for that processor


@pytest.mark.parametrize("board", ["Esp32", "OpenMV"])
def test_main_runs_with_what_pair_prints(board, store, footage, launch, cleanup, capsys, tmp_path):
    data = tmp_path / "data"
    private = cleanup.enter_context(PrivateBroker(data, Address("127.0.0.1", 0), "stillwatch"))
    pair("shed", host="127.0.0.1", data=data)
    private.poll()
    recorder = cleanup.enter_context(Recorder(store, private.settings))
    login = yaml.safe_load(capsys.readouterr().out)["broker"]

    main = (SOURCE / "main.py").read_text().replace("Esp32", board).replace('"PASSWORD"', repr(login["password"]))
    main = re.sub('mqtts://[^"]+', login["url"], main).replace("CERTIFICATE", login["ca"].replace("\n", "\n    "))
    (tmp_path / "main.py").write_text(main)
    footage[0][:2].repeat(2, axis=1).repeat(2, axis=2).tofile(tmp_path / "large.raw")
    node = launch(*micropython("-c", "import firmware, main", board), env=ENVIRONMENT)
    status = wait_until(lambda: (camera := recorder.camera("shed")) and camera.status, lambda: node.output)
    assert status.health == "ok"
    assert node.output.index("Wi-Fi is not connected") < node.output.index("Connected to")


def test_a_large_picture_is_averaged_down(tmp_path):
    picture = np.random.default_rng(0).integers(256, size=(120, 160), dtype=np.uint8)
    picture.tofile(tmp_path / "large.raw")
    code = """
import firmware
from stillwatch_micro.cameras import Esp32
camera, frame = Esp32(), bytearray(4800)
camera.open(); camera.capture(frame); print(list(frame))"""
    assert run("-c", code, cwd=tmp_path) == pytest.approx(picture.reshape(60, 2, 80, 2).mean((1, 3)).ravel(), abs=0.5)


def test_an_ae3_which_has_no_qqvga_gives_its_whole_view(tmp_path):
    picture = np.random.default_rng(0).integers(256, size=(200, 320), dtype=np.uint8)
    picture.tofile(tmp_path / "large.raw")
    code = """
import firmware
from stillwatch_micro.cameras import OpenMV
camera, frame = OpenMV(), bytearray(4800)
camera.open(); camera.capture(frame); print(list(frame))"""
    bands = np.split(picture.reshape(200, 80, 4), np.arange(1, 60) * 200 // 60)
    expected = np.ravel([band.mean((0, 2)) for band in bands])
    assert run("-c", code, "OpenMV", "AE3", cwd=tmp_path) == pytest.approx(expected, abs=0.5)


def test_a_file_is_played_to_its_end(broker, subscriber, footage, launch, tmp_path):
    np.concatenate(footage).tofile(tmp_path / "drive.raw")
    script = example("python").replace("mqtt://127.0.0.1:1883", broker.url).replace("speed=1", "speed=20")
    assert launch(*micropython("-c", script), env=ENVIRONMENT).wait() == 0
    subscriber.wait_for("stillwatch/shed/availability", b"offline")
    assert subscriber.on("stillwatch/shed/status")[-1].json["health"] == "ended"
    assert any(b'"ending":"stopped"' in message.payload for message in subscriber.received)


def test_a_quiet_frame_allocates_nothing_in_the_whole_node(broker, footage, tmp_path):
    np.concatenate([footage[0]] * 2).tofile(tmp_path / "drive.raw")
    code = example("python").replace("mqtt://127.0.0.1:1883", broker.url).replace("Node(", "node = Node(")
    code = (
        code.replace(".run()", "")
        + """
import micropython
from stillwatch_micro import clock
clock.ticks_ms = (lambda now: lambda: now)(clock.ticks_ms())  # so that no status falls due
node.step()
while not node._mqtt.online or node._mqtt._connection.unacknowledged:
    node._mqtt.poll()
def watch():
    micropython.heap_lock()
    for _ in range(59):
        node.step()
    micropython.heap_unlock()
watch()
print(node._detector._learnt_for)"""
    )
    assert run("-c", code, cwd=tmp_path) == 6000
