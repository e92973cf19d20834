from dataclasses import replace
from datetime import datetime, time, timedelta

import pytest

from stillwatch_host.notifications import Recipient
from stillwatch_host.notifications.recipients import Hours
from stillwatch_host.notifications.selection import Selection
from stillwatch_host.store import StoredEvent
from stillwatch_host.store.details import StoredChange, StoredCrossing, StoredObject

NOON, BOX = datetime(2030, 5, 17, 12), [0.1, 0.1, 0.2, 0.2]
EVENT = StoredEvent(
    1, "a-1", "porch", "motion", NOON.timestamp(), 0, None, 1, 0.1, 0, [], [], None, False, None, False, False
)


def thing(id, label=None, zones=()):
    return StoredObject(id, BOX, 0, list(zones), 0, 1, label)


class Phone:
    def __init__(self, cool_down=0, **limits):
        self.known, self.unscored = set(), set()
        recipient = Recipient("ntfy://a", **limits)
        self.selection = Selection(recipient, cool_down, 3, lambda _, objects: not self.unscored.isdisjoint(objects))

    def at(self, second, *objects, **fields):
        """The titles that are sent at this second, after an update if there is anything to say."""
        if objects or fields:
            event = replace(EVENT, objects=objects, duration=second, **fields)
            self.selection.update(event, second, new=event.id not in self.known, late=False)
            self.known.add(event.id)
        return [alert.titled(label) for _, alert, label in self.selection.due(second, NOON + timedelta(seconds=second))]


def test_without_limits_an_event_is_told_at_once_and_once():
    phone = Phone()
    assert phone.at(0, thing(1)) == ["Motion at porch"]
    assert phone.at(90, thing(1, "person"), thing(2), loitering=["gate"]) == []


def test_a_wanted_label_is_told_as_soon_as_it_comes():
    phone = Phone(labels=["person"])
    assert phone.at(0, thing(1)) == []
    assert phone.at(1, thing(1, "person")) == ["Person at porch"]
    assert phone.at(9) == []


@pytest.mark.parametrize("objects", [[thing(1)], [thing(1, "unknown")], [thing(1, "vehicle"), thing(2)], []])
def test_what_is_not_known_to_be_unwanted_goes_out_unlabelled(objects):
    phone = Phone(labels=["person"])
    assert phone.at(0, *objects, part=1) == phone.at(2.9) == []
    assert phone.selection.waiting
    assert phone.at(3) == ["Motion at porch"]
    assert not phone.selection.waiting


def test_a_car_is_not_told_but_its_driver_is_even_in_a_later_part():
    phone = Phone(cool_down=60, labels=["person"])
    assert phone.at(0, thing(1, "vehicle")) == phone.at(9) == []
    assert phone.at(10, thing(1, "vehicle"), thing(2, "person"), id="a-2", part=2) == ["Person at porch"]


def test_an_animal_about_which_the_model_becomes_unsure_is_told():
    phone = Phone(labels=["person"])
    assert phone.at(0, thing(1, "animal")) == phone.at(5, thing(1, "unknown")) == []
    assert phone.at(8) == ["Motion at porch"]


def test_a_label_withholds_nothing_once_the_model_lags_behind_the_crops():
    phone = Phone(labels=["person"])
    phone.unscored = {1}
    assert phone.at(0, thing(1, "vehicle")) == []
    phone.unscored = set()
    assert phone.at(1) == phone.at(9) == []
    phone.unscored = {1}
    assert phone.at(10, thing(1, "vehicle")) == []
    assert phone.at(13) == ["Motion at porch"]


def test_a_person_whose_later_crops_are_not_scored_is_still_known():
    phone = Phone(labels=["vehicle"])
    phone.unscored = {1}
    assert phone.at(0, thing(1, "person")) == phone.at(9) == []


def test_an_unlabelled_alert_does_not_hold_back_a_person_but_a_person_holds_back_the_rest():
    phone = Phone(cool_down=60, labels=["person"])
    assert phone.at(0, thing(1)) + phone.at(3) == ["Motion at porch"]
    assert phone.at(50, thing(2, "person"), id="a-2") == ["Person at porch"]
    assert phone.at(70, thing(3, "person"), thing(4), id="a-3") == phone.at(80) == []


def test_zone_and_label_must_meet_in_one_object():
    phone = Phone(zones=["gate"], labels=["person"])
    assert phone.at(0, thing(1, "person", ["road"]), thing(2, "vehicle", ["gate"])) == phone.at(9) == []
    assert phone.at(20, thing(1, "person", ["road", "gate"])) == ["Person at porch"]


def test_a_group_is_one_alert_even_without_a_cool_down():
    assert Phone(labels=["person"]).at(0, thing(1, "person"), thing(2, "person")) == ["Person at porch"]


def test_cameras_and_hours_limit_every_kind():
    for limits in {"cameras": ["yard"]}, {"hours": [Hours(time(22), time(6))]}:
        phone = Phone(**limits)
        assert phone.at(0, thing(1)) == phone.at(0, id="a-2", kind="covered") == []
        assert not phone.selection.wants_silence("porch", True, NOON)
        assert not phone.selection.wants_silence("porch", False, NOON)


def test_zones_and_labels_do_not_limit_tampering():
    assert Phone(zones=["gate"], labels=["person"]).at(0, kind="covered") == ["porch is covered"]


def test_each_crossing_loitering_and_change_is_told_once_to_those_who_ask():
    phone, objects = Phone(kinds=["crossing", "loitering", "left"]), [thing(1, "person", ["gate"]), thing(2)]
    news = {
        "crossings": [StoredCrossing("kerb", "in", 1, 1, BOX), StoredCrossing("kerb", "out", 2, 2, BOX)],
        "loitering": ["gate"],
        "changes": [StoredChange(0, "left", 1, BOX, []), StoredChange(1, "taken", 2, BOX, [])],
    }
    assert phone.at(3, *objects, **news) == [
        "Person crossed kerb (in) at porch",
        "Something crossed kerb (out) at porch",
        "Person is loitering at porch",
        "Something was left at porch",
    ]
    assert phone.at(4, *objects, **news) == []
