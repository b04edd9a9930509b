from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, because the first example may have to compile kernels.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def outside_data():
    """Other people's games and solved positions, which are kept beside the checkout and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the outside data is not at {folder}")
    return folder
