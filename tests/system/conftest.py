"""These need root on x86-64 Debian. `make test-system` installs their tools and runs them."""

import pytest

from tests.system.machine import Machine


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("machine")) as machine:
        yield machine
