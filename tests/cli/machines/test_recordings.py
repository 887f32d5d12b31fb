"""Our answers beside those of real drivers, from tests/hardware/recordings."""

import pytest

import mock_driver
from command import ROOT
from recording import Recording

RECORDINGS = sorted((ROOT / "tests" / "hardware" / "recordings").glob("*/"))


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return mock_driver.build(tmp_path_factory.mktemp("driver"))


@pytest.mark.parametrize("folder", RECORDINGS, ids=lambda folder: folder.name)
def test_recording(folder, mock):
    recording = Recording(folder, mock)
    assert [*recording.wrong_views(), *recording.wrong_loads()] == []
