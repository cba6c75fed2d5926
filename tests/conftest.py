import os

import pytest
from driver import Driver
from hypothesis import settings
from server import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture
def site():
    with Site() as running:
        yield running


@pytest.fixture
def other_site():
    """On another port, which makes it another site."""
    with Site() as running:
        yield running


@pytest.fixture
def webmon(tmp_path):
    return Driver(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TESTS_MAY_NOT_SKIP"):
        report.outcome = "failed"
    return report
