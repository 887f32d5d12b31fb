"""The .deb, unpacked into an empty folder."""

import re

import pytest

import installed
from installed import call
from release import DIST, only

DEB = only(DIST, "*.deb")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    call("dpkg-deb", "--extract", DEB, folder)
    return folder / "usr"


def test_command_and_manual(prefix, tmp_path):
    installed.assert_checks([prefix / "bin" / "gpuvet"], tmp_path)
    installed.assert_traces([prefix / "bin" / "gpuvet"], tmp_path)
    installed.assert_has_manual(prefix, zsh="vendor-completions", man="gpuvet.1.gz")


@pytest.mark.parametrize("build", [installed.build_by_pkg_config, installed.build_by_cmake])
def test_example_builds(prefix, tmp_path, build):
    installed.assert_example_works(build(prefix, tmp_path))


def test_depends_on_the_package_of_each_library(prefix):
    depends = re.findall(r"(?:^|, )([\w.+-]+)", call("dpkg-deb", "--field", DEB, "Depends"))
    needed = re.findall(r"Shared library: \[(.*)\]", call("readelf", "-d", prefix / "bin/gpuvet"))
    opened = re.findall(rb"lib(?:archive|zip)\.so\.\d+", (prefix / "bin/gpuvet").read_bytes())
    assert needed and len(set(opened)) == 2
    for name in [*needed, *map(bytes.decode, opened)]:
        owners = re.findall(r"^[\w.+-]+", call("dpkg", "--search", f"*/{name}"), re.MULTILINE)
        assert set(owners) & set(depends), name


def test_lintian():
    call("lintian", "--fail-on", "error,warning", DEB)
