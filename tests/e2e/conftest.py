"""Fixtures for tests that drive the built program as a user would."""

import pytest
from harness import Assay


@pytest.fixture
def assay(tmp_path):
    """Runs assay in an empty folder, with no keys and an empty cache."""
    runner = Assay(tmp_path)
    yield runner
    runner.stop_all()
