"""Real locks and picks, against the same packages really installed."""

import functools
import http.server
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import made_up
import made_up_archives as pack
from command import document, outcome, refusal
from made_up_locks import pylock
from made_up_packages import module
from packages import CACHE, fetch_wheel

UV = shutil.which("uv", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
PYTHON = "{}.{}".format(*sys.version_info)
MACHINES = [
    ("V100", "535"),
    ("GTX 1080", "570"),
    ("T4", "550"),
    ("A100", "580"),
    ("RTX 5090", "570"),
]
LOCKS = [
    "torch==2.7.1 torchvision==0.22.1 torchaudio==2.7.1",
    "torch==2.10.0 torchaudio==2.11.0",  # these resolve, and are for two CUDA majors
    "torch==2.9.1 torchaudio==2.9.1",
    "torch==2.10.0 torchvision==0.25.0",
    "torch==2.11.0 torchvision==0.26.0 torchaudio==2.11.0",
    "torch==2.14.0 torchvision==0.29.0",
]


def uv(*arguments, **options):
    env = {"UV_CACHE_DIR": str(CACHE / "uv"), **os.environ}
    return subprocess.check_output([UV, *map(str, arguments), "-q"], env=env, text=True, **options)


@pytest.fixture(scope="module", autouse=True)
def _without_keeping_wheels():
    yield
    shutil.rmtree(CACHE / "uv", ignore_errors=True)


@pytest.fixture
def venv(tmp_path):
    uv("venv", "-p", sys.executable, tmp_path / "venv")
    yield tmp_path / "venv"
    shutil.rmtree(tmp_path / "venv")


@pytest.fixture
def online(tmp_path):
    path = f"{Path(UV).parent}:/usr/bin:/bin"
    yield {**os.environ, "PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


def outcomes(path, *options, **more):
    """Verdicts and rules. Which loading rule applies can turn on the system's own CUDA."""
    checks = (("check", path, "--gpu", gpu, "--driver", driver) for gpu, driver in MACHINES)
    results = (document(*check, *options, **more)["results"][0] for check in checks)
    loading = {"library-missing", "symbol-missing", "package-mismatch"}
    return [[word for word in outcome(result).split() if word not in loading] for result in results]


@pytest.mark.parametrize("pins", LOCKS)
def test_a_lock_gets_the_verdict_of_its_install(pins, venv, online, tmp_path):
    lock = tmp_path / "pylock.toml"
    uv("pip", "compile", "-", "-p", venv, "-o", lock, input=pins.replace(" ", "\n"))
    freeze = made_up.write(tmp_path / "freeze", pins_of(lock))
    uv("pip", "install", "-p", venv, "--no-deps", "-r", freeze)
    installed = outcomes(venv, env={"PATH": "/usr/bin:/bin"})
    # A library that a release leaves unpinned may be newer than the catalogue.
    assert outcomes(lock, "--python", PYTHON, "--download", env=online) == installed
    assert outcomes(freeze, "--python", PYTHON, env=online) == installed


# What openai/whisper, ultralytics/yolov5 and deepseek-ai/DeepSeek-V3 ask for, in part.
PROJECTS = [
    "numba numpy torch tqdm more-itertools tiktoken triton>=2.0.0",
    "opencv-python>=4.6.0 thop>=0.1.1 torch>=1.8.0 torchvision>=0.9.0 ultralytics>=8.4.62",
    "torch==2.4.1 triton==3.0.0 transformers==4.46.3 safetensors==0.4.5",
]


@pytest.mark.parametrize("wanted", PROJECTS)
def test_ranges_get_the_verdict_of_their_install(wanted, venv, online, tmp_path):
    listed = made_up.write(tmp_path / "requirements.txt", wanted.replace(" ", "\n"))
    uv("pip", "install", "-p", venv, "-r", listed)
    installed = outcomes(venv, env={"PATH": "/usr/bin:/bin"})
    assert outcomes(listed, "--python", PYTHON, "--download", env=online) == installed


def pins_of(lock):
    pins = re.findall(r'name = "(.*)"\nversion = "(.*)"', lock.read_text())
    return "".join(f"{name}=={version}\n" for name, version in pins)


def torchs_own_word(version, venv):
    """Its arch list, and its CUDA major."""
    uv("pip", "install", "-p", venv, f"torch=={version}")
    script = "import torch; print(torch.version.cuda, torch._C._cuda_getArchFlags())"
    cuda, *archs = subprocess.check_output(
        [venv / "bin/python", "-W", "ignore", "-c", script], text=True
    ).split()
    return [int(arch[3:]) for arch in archs if arch.startswith("sm_")], int(cuda.split(".")[0])


@pytest.mark.parametrize(
    ("gpu", "arch", "driver"),
    [("V100", 70, 580), ("GTX 1080", 61, 580), ("T4", 75, 570), ("RTX 5090", 120, 570)],
)
def test_torch_bears_out_the_pick_and_the_next_release(gpu, arch, driver, venv):
    def runs(version):
        archs, cuda = torchs_own_word(version, venv)
        has_code = any(own // 10 == arch // 10 and own <= arch for own in archs)
        return has_code and driver >= {12: 525, 13: 580}[cuda]

    found = document("pick", "torch", "--gpu", gpu, "--driver", str(driver), "--python", PYTHON)
    assert runs(found["picks"][0]["version"])
    assert not runs(found["passed_over"][-1]["releases"][0]["version"])


def test_pick_finds_a_vllm_for_an_old_driver(online, tmp_path):
    machine = ("--gpu", "A100", "--driver", "535")
    found = document("pick", "vllm", "--download", *machine, env=online, timeout=3600)
    picks = {pick["name"]: pick["version"] for pick in found["picks"]}
    assert found["picks"][0]["name"] == "vllm"
    assert "nvidia-cuda-runtime-cu12" in picks
    assert found["passed_over"]


@pytest.mark.parametrize("name", ["torch", "triton", "cudnn", "xformers"])
def test_facts_of_real_wheels(name, tmp_path):
    wheel, facts = fetch_wheel(name), tmp_path / "facts.json"
    document("facts", wheel, "-o", facts)
    answers = [
        document("check", path, "--gpu", "GTX 1080,V100,A100,B200") for path in (facts, wheel)
    ]
    from_facts, from_bytes = (
        [
            [(f["rule"], f["message"], f["fix"], f["kernels"]) for f in r["findings"]]
            for r in results
        ]
        for results in (answer["results"] for answer in answers)
    )
    assert from_facts == from_bytes


@pytest.fixture
def index(tmp_path):
    """A folder that is served on this machine, and its address."""
    folder = tmp_path / "index"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield folder, f"http://me:hunter2@127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("installer", ["uv", "pip"])
def test_each_real_installer_downloads(installer, index, tmp_path):
    folder, address = index
    files = {
        "demo/__init__.py": "from . import _C",
        "demo/_C.so": module(tmp_path / "_C.so", "sm_70"),
    }
    wheel = pack.wheel(folder, "demo", files, tag="py3-none-manylinux_2_17_x86_64")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / installer).symlink_to(
        UV if installer == "uv" else Path(sys.executable).with_name("pip")
    )
    (tmp_path / "bin" / "python3").symlink_to(Path(sys.executable).resolve())
    env = {"PATH": str(tmp_path / "bin"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    lock, asked = tmp_path / "pylock.toml", ("--gpu", "A100", "--download")
    pylock(lock, wheel, index=address, digest="0" * 64)
    assert "demo 1.0: the hash of its wheel differs" in refusal("check", lock, *asked, env=env)
    pylock(lock, wheel, index=f"{address}/absent")
    said = refusal("check", lock, *asked, env=env)
    assert "demo 1.0: could not be downloaded" in said
    assert "hunter2" not in said
    pylock(lock, wheel, index=address)
    assert document("check", lock, *asked, env=env)["verdict"] == "fails"
    kept = [path for path in (tmp_path / "cache" / "gpuvet").rglob("*") if path.is_file()]
    assert not [path for path in kept if b"hunter2" in path.read_bytes() or path.suffix == ".whl"]
