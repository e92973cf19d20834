from stillwatch.events.types import SIGHTING_STRUCT


def test_the_packed_sighting_has_the_layout_that_databases_hold():
    assert SIGHTING_STRUCT.format == "<qqddddd?"
