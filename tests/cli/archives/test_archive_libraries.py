"""libarchive and libzip are loaded only for an archive."""

import re
from pathlib import Path

import pytest

import installed
from command import GPUVET, run


@pytest.mark.parametrize(
    ("library", "archive"), [("libarchive", "saxpy.tar.xz"), ("libzip", "saxpy.zip")]
)
def test_a_broken_library_stops_only_what_needs_it(library, archive, tmp_path):
    (soname,) = set(re.findall(library.encode() + rb"\.so\.\d+", Path(GPUVET).read_bytes()))
    (tmp_path / soname.decode()).write_text("not a library")
    installed.write_inputs(tmp_path)
    options = {"env": {"LD_LIBRARY_PATH": str(tmp_path)}, "cwd": tmp_path}
    assert run("check", "saxpy.fatbin", "--gpu", "A100", **options).returncode == 0
    refused = run("check", archive, "--gpu", "A100", **options)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert f"cannot be loaded: {tmp_path}/{soname.decode()}" in refused.stderr
