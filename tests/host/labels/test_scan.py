"""`stillwatch scan --labels`, with the real model."""

import json
import shutil

from tests.rigs.visits import write_visits


def test_each_video_of_a_folder_gets_its_labels_and_only_when_asked(launch, model, tmp_path):
    (card := tmp_path / "card").mkdir()
    shutil.copy(write_visits(card / "a.mp4", width=320), card / "b.mp4")

    def labels(*options, env=None):
        process = launch("stillwatch", "scan", card, "--json", *options, env=env)
        assert process.wait() == 0
        return [json.loads(line)["labels"] for line in process.output.splitlines() if line.startswith("{")]

    assert labels("--labels") == [["person"], ["person"]]
    assert labels(env={"HF_HOME": str(tmp_path / "cache")}) == [[], []]
    assert not (tmp_path / "cache").exists()
