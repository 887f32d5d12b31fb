"""The short cuts that large inputs take change no answer. `./dev bench scale` times them."""

import json
import re
import subprocess
from pathlib import Path

import pytest

import made_up
import made_up_large
from command import document, errors, inspect_file
from made_up_environment import Environment

MACHINE = ("--gpu", "A100", "--driver", "580")


def complaint(prefix, *modules):
    command = [prefix / "bin" / "python", *modules]
    return subprocess.run(command, capture_output=True, text=True, env={}).stderr


def test_healthy_environment_of_many_packages(tmp_path):
    prefix = made_up_large.installed(tmp_path, made_up_large.packages(0.4, 20, files=0))
    assert complaint(prefix, *prefix.rglob("*.abi3.so")) == ""
    (result,) = document("check", prefix, *MACHINE)["results"]
    assert (result["verdict"], len(result["packages"]), result["findings"]) == ("runs", 20, [])


def test_each_fault_among_many_packages_is_the_loaders(tmp_path):
    prefix = made_up_large.installed(tmp_path, made_up_large.packages(0.4, 20, True, 0))
    absent = set()
    for package in prefix.glob("lib/*/site-packages/package*[0-9]/lib"):
        modules = sorted(package.parent.glob("*.abi3.so"))
        sound = [module for module in modules if not complaint(prefix, module)]
        for module in modules:
            said = complaint(prefix, *sound, module)
            absent.update(re.findall(r"^(\S+): cannot open|undefined symbol: (\S+)", said))
    (result,) = document("check", prefix, *MACHINE)["results"]
    faults = [f for f in result["findings"] if f["rule"] in ("library-missing", "symbol-missing")]
    named = re.findall(r"lib\w+\.so[.\d]*|gone_\w+", " ".join(f["message"] for f in faults))
    assert len(absent) > 30
    assert set(named) == {library or symbol for library, symbol in absent}


@pytest.mark.parametrize("first", ["absent", "empty", "$ORIGIN/../f7", "f30/"])
def test_long_library_path_keeps_the_loaders_order(tmp_path, first):
    environment = Environment(tmp_path)
    (tmp_path / "empty").mkdir()
    for number in range(40):
        name = "libwanted.so" if number in (7, 5, 30) else "libother.so"
        made_up.write(tmp_path / f"f{number}" / name, made_up_large.library(name, []))
    module = made_up_large.library("_C.abi3.so", ["libwanted.so"], targets="sm_80")
    module = made_up.write(environment.site / "demo" / "_C.abi3.so", module)
    folders = [first if "$" in first else f"{tmp_path}/{first}"]
    env = {"LD_LIBRARY_PATH": ":".join([*folders, *(f"{tmp_path}/f{n}" for n in range(40))])}
    loaded = subprocess.check_output([environment.python, module], text=True, env=env).split()
    (tree,) = document("inspect", "--tree", module, env=env)["tree"]
    (ours,) = [row["path"] for row in tree["loads"] if row["name"] == "libwanted.so"]
    assert Path(ours).resolve() in [Path(path).resolve() for path in loaded]


def reading_so_far():
    """Bytes and calls, with those of the children that have ended."""
    counts = dict(line.split(": ") for line in Path("/proc/self/io").read_text().splitlines())
    return int(counts["rchar"]), int(counts["syscr"])


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="the kernel keeps no such counts")
def test_containers_in_a_data_section_are_stepped_over(tmp_path):
    """As cuFFT keeps them, with gaps of every length between."""
    container = made_up.container("sm_80", ["k" * 30_000])
    data = b"".join(container + b"\1" * gap for gap in range(1000))
    library = made_up_large.shared_object("libx.so", [], ["x"], [], "$ORIGIN", data)
    path = made_up.write(tmp_path / "libx.so", library.replace(b".nv_fatbin", b".ldata\0\0\0\0"))
    before = reading_so_far()
    binary = inspect_file(path)
    size, calls = (late - early for early, late in zip(before, reading_so_far()))
    assert [section["containers"] for section in binary["code"]] == [1000]
    assert size < len(data) / 4 and calls < 4 * 1000


@pytest.mark.parametrize("odd_name", ["plain", 'a"}', "b\\", "{{"])
def test_conda_record_is_read_past_its_hashes(tmp_path, odd_name):
    environment = Environment(tmp_path, settings=None)
    module = made_up_large.library("_C.abi3.so", [], targets="sm_90")
    module = made_up.write(environment.site / "demo" / "_C.abi3.so", module)
    record = {
        "files": [str(module.relative_to(tmp_path))],
        "name": "owner",
        "paths_data": {"paths": [{"_path": odd_name, "name": "not this"}]},
        "version": "2.5",
    }
    made_up.write(tmp_path / "conda-meta" / "owner-2.5-0.json", json.dumps(record, indent=2))
    (finding,) = errors(environment.check())
    assert finding["message"].startswith("owner 2.5 has no code")


def test_symbols_from_siblings_in_a_large_scope(tmp_path):
    library, count = made_up_large.library, 450  # more than are searched one by one
    files = {f"libk{i}.so": library(f"libk{i}.so", [], targets="sm_80") for i in range(count)}
    files["a.so"] = library("a.so", [], targets="sm_80", lacks=["libk7_1", "libk449_1"])
    files["b.so"] = library("b.so", [], targets="sm_80", lacks=["libk7_1", "gone"])
    (result,) = document("check", made_up_large.write_all(tmp_path, files), *MACHINE)["results"]
    (finding,) = errors(result)
    assert finding["message"].startswith("b.so needs gone,")
