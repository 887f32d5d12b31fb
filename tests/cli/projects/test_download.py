"""`--download` and `pick --download`, with the real uv on an index of made-up wheels."""

import gzip
import os
import signal
import subprocess
import threading

import pytest
from pip._vendor.packaging import tags

import made_up
import made_up_archives as pack
from command import GPUVET, document, refusal, run
from local_index import TOOLS, UV, LocalIndex
from made_up_locks import pylock

V100 = ("--gpu", "V100", "--driver", "580")


def extension(path, arch):
    source = made_up.calls_source("PyModule_Create2") + "void PyInit__C(void) {}\n"
    return made_up.library(path, arch, source=source)


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    """A package's files that run on a V100, and ones that fail there."""
    work = tmp_path_factory.mktemp("modules")
    built = {
        "good": extension(work / "good/_C.abi3.so", "sm_70"),
        "bad": extension(work / "bad/_C.abi3.so", "sm_80"),
    }
    return lambda name, kind: {
        f"{name}/__init__.py": "from . import _C",
        f"{name}/_C.abi3.so": built[kind],
    }


@pytest.fixture
def index(tmp_path):
    served = LocalIndex(tmp_path)
    yield served
    served.close()
    assert not (served.folder / "built").exists()


def check(index, text, *options, **variables):
    listed = made_up.write(index.folder / "requirements.txt", text)
    answer = document("check", listed, *V100, *options, env=index.env | variables)
    (result,) = answer["results"]
    wheels = {wheel["name"]: wheel["version"] for wheel in result["lock"]["wheels"]}
    return result["verdict"], wheels


def pick(index, *arguments):
    return document("pick", *arguments, *V100, env=index.env)


def test_cached_facts_belong_to_their_index(index, code):
    index.wheel("ops", "1.0", code("ops", "good"))
    index.wheel("ops", "1.0", code("ops", "bad"), index="other")
    usual, other = "ops==1.0\n", f"--index-url {index.url}/other\nops==1.0\n"
    assert check(index, usual, "--download")[0] == "runs"
    assert [check(index, text)[0] for text in (usual, other)] == ["runs", "unknown"]
    assert check(index, usual, UV_INDEX_URL=f"{index.url}/other")[0] == "unknown"
    assert check(index, other, "--download")[0] == "fails"
    assert [check(index, text)[0] for text in (usual, other)] == ["runs", "fails"]


@pytest.mark.parametrize("beside", ["", "torch==2.10.0\n"])  # which this index cannot resolve
def test_a_package_without_gpu_code_may_require_some(index, code, beside):
    index.wheel("ops", "1.0", code("ops", "bad"))
    index.wheel("timm", "1.0", {"timm/__init__.py": "import ops"}, ["ops"], tag="py3-none-any")
    assert check(index, f"{beside}timm==1.0\n", "--download")[0] == "fails"


def test_a_wheel_for_any_platform_may_hold_gpu_code(index, code, tmp_path):
    """bitsandbytes 0.42.0 has that tag, and 105 MB of CUDA libraries."""
    wheel = index.wheel("ops", "1.0", code("ops", "bad"), tag="py3-none-any")
    lock = pylock(tmp_path / "pylock.toml", wheel, index=f"{index.url}/simple/ops")
    small = lock.read_text()
    lock.write_text(small.replace(f"size = {wheel.stat().st_size}", "size = 105000000"))
    assert document("check", lock, *V100, env=index.env)["verdict"] == "unknown"
    lock.write_text(small)
    assert document("check", lock, *V100, "--download", env=index.env)["verdict"] == "fails"


@pytest.mark.parametrize(
    ("name", "size", "verdict"),
    [
        ("cpm_kernels", 416640, "unknown"),  # which holds 11 fatbins
        ("meta_kernels", 7000, "cpu-only"),
        ("spyder_kernels", 90000, "cpu-only"),
    ],
)
def test_a_small_wheel_that_is_named_for_gpu_code_is_not_presumed_pure(
    name, size, verdict, tmp_path
):
    wheel = pack.wheel(tmp_path, name, {}, tag="py3-none-any")
    lock = pylock(tmp_path / "pylock.toml", wheel)
    lock.write_text(lock.read_text().replace(f"size = {wheel.stat().st_size}", f"size = {size}"))
    assert document("check", lock, *V100)["verdict"] == verdict


def test_pips_files_and_variables_mean_what_they_do_to_pip(index, code):
    index.wheel("ops", "1.0", code("ops", "bad"))
    index.wheel("ops", "2.0", code("ops", "good"), index="other")
    text = f"--extra-index-url {index.url}/other\nops==1.0\n"
    assert check(index, text, "--download")[0] == "fails"
    del index.env["UV_INDEX_URL"]
    found = check(index, "ops\n", "--download", PIP_INDEX_URL=f"{index.url}/other")
    assert found == ("runs", {"ops": "2.0"})


@pytest.mark.parametrize(
    ("user", "venv"),
    [
        ("[global]\r\nindex_url : URL/other\r\n", ""),
        ("[install]\nindex-url = URL/other", "[global]\nindex-url = URL/simple"),
        ("[global]\nindex-url = URL/simple", "[global]\nextra-index-url =\n  # ours\n  URL/other"),
    ],
)
def test_a_private_index_in_pip_conf_is_used(index, code, user, venv):
    """Otherwise the names of private packages would be sought on PyPI."""
    index.wheel("ops", "1.0", code("ops", "bad"))
    index.wheel("ops", "2.0", code("ops", "good"), index="other")
    made_up.write(index.folder / ".config/pip/pip.conf", user.replace("URL", index.url))
    made_up.write(index.folder / "venv/pip.conf", venv.replace("URL", index.url))
    # Were pip.conf passed over, uv would take this file's index, and not go to the network.
    fallback = made_up.write(index.folder / "uv.toml", f'index-url = "{index.url}/simple"')
    del index.env["UV_INDEX_URL"], index.env["UV_NO_CONFIG"]
    folders = {
        "HOME": index.folder,
        "VIRTUAL_ENV": index.folder / "venv",
        "UV_CONFIG_FILE": fallback,
    }
    assert check(index, "ops\n", "--download", **folders) == ("runs", {"ops": "2.0"})


def test_pytorchs_index_in_pip_conf_decides_the_build(index):
    text = "[global]\nindex-url = https://download.pytorch.org/whl/cpu\n"
    settings = made_up.write(index.folder / "pip.conf", text)
    assert check(index, "torch==2.10.0\n", PIP_CONFIG_FILE=settings)[0] == "cpu-only"


def test_a_package_that_is_built_is_one_unknown_package(index, code):
    """As with deepspeed, whose last wheel is ancient, and hydra-core, which needs antlr4."""
    index.wheel("speed", "0.3", code("speed", "good"))
    index.source("speed", "0.20")
    index.source("grammar", "4.9")
    index.wheel("conf", "0.1", code("conf", "good"))
    index.wheel("conf", "1.3", code("conf", "bad"), requires=["grammar==4.9"])
    index.wheel("app", "1.0", {"app/__init__.py": "import conf"}, requires=["conf"])
    for text in ("speed\n", "speed==0.20\n"):
        assert check(index, text, "--download") == ("unknown", {"speed": "0.20"})
    assert check(index, "speed==0.3\n", "--download")[0] == "runs"
    for text in ("conf\n", "conf==1.3\n", "app\n"):
        verdict, wheels = check(index, text, "--download")
        assert (verdict, wheels["conf"], "grammar" in wheels) == ("fails", "1.3", True)
    found = pick(index, "speed", "conf", "--download")
    assert (found["requirements"], found["unread"]) == (["speed==0.20", "conf==0.1"], ["speed"])


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_a_pin_without_a_wheel_does_not_end_the_check(installer, index, code, tmp_path):
    index.wheel("ops", "1.0", code("ops", "bad"))
    index.source("attention", "2.7")
    if installer == "pip":
        (tmp_path / "bin" / "uv").unlink()
        (tmp_path / "bin" / "pip").symlink_to(TOOLS / "pip")
    text = "attention==2.7\nops==1.0\n" + "only-here==1\n" * (installer == "uv")
    variables = {"PIP_INDEX_URL": f"{index.url}/simple", "PIP_CONFIG_FILE": os.devnull}
    assert check(index, text, "--download", **variables)[0] == "fails"


def test_pytorchs_index_on_a_stand_in(index, code, tmp_path):
    files = code("torch", "good") | {"torch/version.py": "cuda = '12.6'\n"}
    index.wheel("torch", "2.14.1+cu126", files, index="pytorch-wheels/cu126")
    index.wheel("torch", "2.16.0", code("torch", "bad"))
    text = f"--extra-index-url {index.url}/pytorch-wheels/cu126\ntorch==2.14.1\n"
    assert check(index, text) == ("unknown", {"torch": "2.14.1+cu126"})
    assert check(index, text, "--download") == ("runs", {"torch": "2.14.1+cu126"})
    listed = made_up.write(tmp_path / "r.txt", text.replace("==2.14.1", ""))
    found = pick(index, "-r", listed, "--torch-backend", "cu126", "--download")
    assert (found["requirements"][1:], found["unread"]) == (["torch==2.14.1+cu126"], [])
    assert len(index.fetched) == 1


def test_pick_searches_by_halves_and_leaves_the_wheel_for_the_install(index, code, tmp_path):
    for minor in range(24):
        index.wheel("ops", f"1.{minor}", code("ops", "good" if minor <= 4 else "bad"))
    assert pick(index, "ops", "--download")["requirements"] == ["ops==1.4"]
    assert len(index.fetched) <= 10
    index.fetched.clear()
    assert pick(index, "ops")["requirements"] == ["ops==1.4"]
    install = [UV, "pip", "install", "-q", "--target", tmp_path / "target", "ops==1.4"]
    subprocess.run(install, env=index.env, check=True)
    assert index.fetched == []


def test_pick_rules_releases_out_by_their_metadata(index, code):
    """CUDA 13 dropped Volta, and so did cuDNN 9.11."""
    index.wheel("nvidia-cuda-runtime", "13.1.7", {})
    for version in ("9.10.9", "9.12.9", "9.13.9", "9.14.9"):
        index.wheel("nvidia-cudnn-cu12", version, {})
    for minor in range(8):
        requires = ["nvidia-cudnn-cu12" if minor <= 2 else "nvidia-cuda-runtime"]
        index.wheel("ops", f"1.{minor}", code("ops", "good"), requires=requires)
    lines = pick(index, "ops", "--download")["requirements"]
    assert lines == ["ops==1.2", "nvidia-cudnn-cu12==9.10.9"]
    assert sorted(name.split("-")[1] for name in index.fetched) == ["1.2", "9.10.9"]
    assert check(index, "\n".join(lines))[0] == "runs"


@pytest.mark.parametrize(
    ("command", "number"), [("pick", signal.SIGINT), ("check", signal.SIGTERM)]
)
def test_an_interruption_stops_the_installer(command, number, index, code, tmp_path):
    index.wheel("ops", "1.0", code("ops", "good"))
    index.wheel("ops", "2.0", code("ops", "bad"))
    is_stalled, may_end = threading.Event(), threading.Event()

    def stall(name):
        if "-1.0-" in name:
            is_stalled.set()
            may_end.wait(60)

    index.server.on_wheel = stall
    words = [GPUVET, command, "ops" if command == "pick" else "ops==1.0", *V100, "--download"]
    with subprocess.Popen(
        words,
        env=index.env,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert is_stalled.wait(30)
        process.send_signal(number)
        printed = process.communicate(timeout=60)[0]
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    may_end.set()
    assert process.returncode == -number
    assert not [*(tmp_path / "cache").glob("gpuvet/*/work-*")]
    if command == "pick":
        assert "# The search was interrupted" in printed
        assert "ops 2.0: on V100" in printed


def test_a_uv_that_is_too_old_and_a_cache_that_cannot_be_written(index, tmp_path):
    asked = ("pick", "ops", *V100, "--download")
    said = refusal(*asked, env=index.env | {"XDG_CACHE_HOME": "/sys/cache"})
    assert "cannot write to the cache" in said
    assert "No such file" not in said
    made_up.write(tmp_path / "old" / "uv", "#!/bin/sh\necho uv 0.6.14\n").chmod(0o755)
    said = refusal(*asked, env=index.env | {"PATH": str(tmp_path / "old")})
    assert "needs uv 0.6.17 or later" in said


def test_gzipped_facts(code, tmp_path):
    facts = tmp_path / "ops.json"
    document("facts", pack.wheel(tmp_path, "ops", code("ops", "bad")), "-o", facts)
    packed = made_up.write(tmp_path / "ops.json.gz", gzip.compress(facts.read_bytes()))
    assert document("check", packed, *V100)["verdict"] == "fails"
    packed.write_bytes(packed.read_bytes()[:-20])
    assert run("check", packed, *V100).returncode == 2


def test_wheels_are_preferred_in_the_order_of_their_tags(tmp_path):
    """The order of Pythons and ABIs is packaging's; pip 26 puts linux_x86_64 above manylinux."""
    systems = ["linux_x86_64", "manylinux_2_28_x86_64", "manylinux_2_17_x86_64"]
    known = [
        *tags.cpython_tags((3, 12), ["cp312"], systems),
        *tags.compatible_tags((3, 12), "cp312", systems),
    ]
    order = [str(tag) for tag in known if tag.interpreter in ("cp312", "cp310", "py3", "py310")]
    wheels = [
        f'{{url = "https://example.invalid/ops-1.0-{tag}.whl", size = {2_000_000 + place}}}'
        for place, tag in enumerate(order)
    ]
    for first in range(len(order)):
        text = 'lock-version = "1.0"\n[[packages]]\nname = "ops"\nversion = "1.0"\n'
        text += f"wheels = [{', '.join(reversed(wheels[first:]))}]\n"
        lock = made_up.write(tmp_path / "pylock.toml", text)
        (result,) = document("check", lock, *V100, "--python", "3.12")["results"]
        assert result["lock"]["wheels"][0]["bytes"] == 2_000_000 + first, order[first]
