"""The short form of the chaos benchmark."""

import random

from benchmarks import chaos
from benchmarks.chaos_rig.audit import audit
from stillwatch_host.store import EventFilter, Store


def test_overlapping_faults_lose_nothing_and_the_audit_would_notice(tmp_path):
    with chaos.Testbed(tmp_path, random.Random(1), own_disks=False) as testbed:
        assert chaos.run(testbed, "short", own_disks=False)

        with Store(testbed.data) as store:
            next(filter(None, map(store.pictures.clip, store.events.each(EventFilter())))).write_bytes(b"other")
        found = audit(testbed)
        assert [{fact[0] for fact in facts} for facts in (found.missing, found.doubled)] == [{"clip"}, {"clip"}]
