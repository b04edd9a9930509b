import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and with no deadline, because the first example may have to compile kernels.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


OUTSIDE = Path(__file__).parents[2] / "shared"
NO_DATA = "the outside data is not at"
NO_NAMESPACES = "network namespaces cannot be made"  # That is up to the kernel, and no install can change it.


@pytest.fixture(scope="session")
def outside_data():
    """Other people's games and solved positions, which are kept beside the checkout and not in it."""
    if not (folder := OUTSIDE / "data").is_dir():
        pytest.skip(f"{NO_DATA} {folder}")
    return folder


def _failed_if_skipped(report):
    """CI installs every library and a browser, so there a skip means that something has gone untested."""
    if report.skipped and os.environ.get("SKAT_NO_SKIPS") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        is_excused = NO_NAMESPACES in reason or (NO_DATA in reason and not OUTSIDE.exists())
        if not is_excused:
            report.outcome, report.longrepr = "failed", f"SKAT_NO_SKIPS is set. {reason}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _failed_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _failed_if_skipped((yield))
