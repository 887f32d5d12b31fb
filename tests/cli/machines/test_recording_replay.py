"""The replay of tests/support/recording.py itself, on a recording that is made up."""

import made_up
import mock_driver
from recording import Recording


def test_the_replay_notices_a_driver_that_disagrees(tmp_path):
    """gpuvet cannot agree with its last two rows."""
    gpu = mock_driver.A100
    made_up.write(tmp_path / "gpus.csv", f"0, {gpu.bus_id}, {gpu.uuid}, {gpu.name}, 570.86.15\n")
    made_up.write(tmp_path / "list.txt", "")
    device = [gpu.uuid[4:].replace("-", ""), gpu.bus_id[4:], "1024", "8", "0", *"1234567"]
    made_up.write(tmp_path / "views" / "0.tsv", "\n0\t12080\n" + "\t".join(device) + "\n")
    made_up.fatbin(tmp_path / "compute_80+sm_80.fatbin", "compute_80 sm_80")
    made_up.fatbin(tmp_path / "sm_90.fatbin", "sm_90")
    loads = "compute_80+sm_80.fatbin\t-\t0\t2\ncompute_80+sm_80.fatbin\tCUDA_FORCE_JIT=1\t0\t1\n"
    made_up.fatbin(tmp_path / "future_80+compute_75.fatbin", "compute_80@99.0 compute_75")
    made_up.fatbin(tmp_path / "sm_80.fatbin", "unknown_80")
    loads += "future_80+compute_75.fatbin\t-\t222\t0\nsm_90.fatbin\t-\t209\t0\n"
    made_up.write(tmp_path / "loads.tsv", loads + "sm_90.fatbin\t-\t0\t1\nsm_80.fatbin\t-\t0\t1\n")
    recording = Recording(tmp_path, mock_driver.build(tmp_path / "driver"))
    assert list(recording.wrong_views()) == []
    assert list(recording.wrong_loads()) == [
        "sm_90.fatbin -: fails, but the driver gave 0, entry 1",
        "sm_80.fatbin -: unknown, but the driver gave 0, entry 1",
    ]
