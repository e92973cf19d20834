"""Where the checkout and its fixtures are."""

from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
FIXTURES = CHECKOUT / "tests/fixtures"
