import pytest

from stillwatch_host.labels.model import Model


@pytest.fixture(scope="session")
def model():
    """The real one. It is downloaded and converted once, into Hugging Face's cache."""
    return Model()
