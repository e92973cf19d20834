"""`stillwatch events`, and the filters that it shares with `replay` and `export`."""

import json
import subprocess
import time
from datetime import date, datetime, timedelta

import pytest
from typer.testing import CliRunner

from stillwatch.errors import SettingsError
from stillwatch_host import cli
from tests.host.cameras import BOX, Journal
from tests.host.store.visits import label, visit
from tests.rigs.processes import program

TODAY = date.today()


def noon(days_ago):
    return datetime.fromisoformat(f"{TODAY - timedelta(days_ago)} 12:00").timestamp()


@pytest.fixture
def ids(store, ingester, journal):
    yard = Journal("yard")
    ids = {
        "old": ingester.add(journal, noon(9), zones=["gate"]),
        "marked": ingester.add(yard, noon(5), zones=["gate", "path"]),
        "starred": ingester.add(journal, noon(3)),
        "open": ingester.add(yard, time.time() - 60, ended=False),
    }
    ingester.write(journal.notice("covered", noon(4)))
    store.events.mark(ids["marked"], "false")
    store.events.star(ids["starred"], True)
    return ids | {"covered": f"{journal.epoch}-n11"}


def listed(result):
    return [json.loads(line)["id"] for line in result.stdout.splitlines()]


def test_events_and_export_choose_alike(run, ids):
    for options, names in {
        (): "old marked starred open",
        ("--camera", "Yard"): "marked open",
        ("--zone", "gate"): "old marked",
        ("--zone", "gate", "--camera", "porch"): "old",
        ("--id", ids["covered"]): "covered",
        ("--since", "2h"): "open",
        ("--since", "yesterday"): "open",
        ("--since", TODAY - timedelta(5), "--until", TODAY - timedelta(3)): "marked starred",
        ("--kind", "ALL", "--until", "2d"): "old marked covered starred",
        ("--mark", "false"): "marked",
        ("--starred",): "starred",
        ("--camera", "' OR 1=1 --"): "",
    }.items():
        expected = [ids[name] for name in names.split()]
        assert listed(run("events", "--json", *options)) == expected, options
        assert listed(run("export", "--format", "jsonl", *options)) == expected, options


def test_what_the_tracks_told_is_filtered_counted_and_exported(run, store, ingester, journal, ids):
    id, records = visit(journal)
    ingester.write(records)
    label(store, id, "person", "vehicle")
    for options in (
        ("--line", "Gate", "--direction", "in", "--label", "person"),
        ("--change", "left", "--region", "0.8,0.8 1,1"),
        ("--region", "[[0.9, 0.3], [1, 0.3], [1, 0.4]]"),
        ("--region", "0.7,0 0.8,0 0.7,0.7 0.8,0.7"),  # in reading order
        ("--loitering",),
    ):
        assert listed(run("events", "--json", *options)) == listed(run("export", "--format", "jsonl", *options)) == [id]
    assert "person, vehicle, gate in, gate out, left, loitering" in run("events", "--id", id).stdout
    assert json.loads(run("events", "--json", "--id", id).stdout)["objects"][1]["label"] == "vehicle"
    assert run("export", "--id", id).stdout.rstrip().endswith(",2,person vehicle,gate:in gate:out,left,path")
    assert run("events", "--counts", "--label", "vehicle").stdout.split()[4:] == ["porch", "gate", "out", "1"]


@pytest.mark.parametrize("region", ["0,0", "0,0 1", "0,0 640,480", "door", "0,0 nan,1", "0,0 0.5,0.5 1,1"])
def test_a_wrong_region_is_named(run, region):
    with pytest.raises(SettingsError, match="is not a region"):
        run("events", "--region", region)


def test_a_lost_clip_is_reported(run, ingester, journal):
    ingester.add(journal, clip=b"not a video")
    assert "Clips may be missing: 1 of porch's" in run("events").stderr


def test_json_gives_the_time_in_utc_and_the_boxes(run, ingester, journal):
    id = ingester.add(journal, 1_780_000_000.25, zones=["gate"])
    expected = {"id": id, "camera": "porch", "started": "2026-05-28T20:26:40.250Z", "duration": 2, "ending": "quiet"}
    assert json.loads(run("events", "--json").stdout).items() >= (expected | {"boxes": [list(BOX)]}).items()


def test_the_table_shows_the_newest_and_says_that_there_are_more(run, ids):
    result = run("events", "--limit", 3)
    heading, marked, starred, still_open = (" ".join(line.split()) for line in result.stdout.splitlines())
    assert heading == "Started Camera Kind Length Size Zones Notes Id"
    assert marked == f"{TODAY - timedelta(5)} 12:00:00 yard motion 2.0 s 10.0% gate, path false {ids['marked']}"
    assert starred.endswith(f"starred {ids['starred']}")
    assert still_open.endswith(f"open {ids['open']}")
    assert "--limit 0" in result.stderr


def test_times_in_the_wrong_order_are_named(run):
    with pytest.raises(SettingsError, match="swap them"):
        run("events", "--since", "1h", "--until", "2h")


def test_a_reader_that_leaves_early_causes_no_complaint(data, ingester, journal):
    ingester.write([record for _ in range(400) for record in journal.notice("light")])
    command = [program("stillwatch"), "events", "--data", data, "--json", "--kind", "all"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"{")
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("command", "spared"),
    [("--help", {"sqlalchemy", "pydantic"}), ("events", {"alembic", "PIL"}), ("replay", {"av"}), ("export", {"av"})],
)
def test_commands_that_detect_nothing_import_little(launch, data, broker, command, spared):
    options = {"--help": [], "replay": ["--broker", broker.url]}.get(command, [])
    process = launch("stillwatch", command, *options, env={"PYTHONPROFILEIMPORTTIME": "1", "STILLWATCH_DATA": data})
    assert process.wait() == 0
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in process.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numba", "numpy", "fastapi", *spared}


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_every_command_explains_itself(command):
    assert f"stillwatch {command}" in CliRunner().invoke(cli.build(command), [command, "--help"]).stdout
