"""The same files get the same verdict, however they are packed."""

import json
import os
import platform
import random
import shutil
import subprocess
import sys

import pytest

import made_up
import made_up_archives as pack
from command import FIXTURES, outcome, refusal, run
from made_up_environment import Environment, defines
from made_up_locks import pylock
from made_up_toolchain import toolkit

SITE = "lib/python3.12/site-packages"
TAG = f"py3-none-linux_{platform.machine()}"
GPUS = "T4,A100,H100,RTX 5090"
CODE = ["sm_75 sm_80 sm_90", "sm_80", "sm_90", "sm_90a", "sm_80 compute_80", "sm_120", None]
LOADS = [
    "from . import {0}",
    "try:\n    from . import {0}\nexcept ImportError:\n    pass",
    "if os.environ.get('FAST'):\n    from . import {0}",
    "def use{0}():\n    from . import {0}",
    "ctypes.CDLL(os.path.join(os.path.dirname(__file__), '{0}.abi3.so'))",
    "",
]
OPENS_OWN = "import ctypes, os\nctypes.CDLL(os.path.join(os.path.dirname(__file__), '{}'))\n"
PYTHON_FAULTS = [
    "from . import gone",
    "from .util import gone",
    "try:\n    from .util import gone\nexcept ImportError:\n    pass",
    "def later():\n    import demo.gone",
    "from . import util\nutil.gone()",
]
STORED = FIXTURES.parent / "7a13829" / "facts"


@pytest.fixture(scope="module")
def modules(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    return [
        made_up.library(
            folder / f"{number}.so", *([code] if code else []), source=defines("PyInit_x")
        )
        for number, code in enumerate(CODE)
    ]


@pytest.fixture(scope="module")
def extras(tmp_path_factory):
    """What a package may have beside its modules: files, and a line for its __init__.py."""
    folder = tmp_path_factory.mktemp("extras")

    def library(name, *texts):
        source = "".join(f'const char text{i}[] = "{text}";' for i, text in enumerate(texts))
        source += made_up.calls_source("dlopen")
        return {f"demo/{name}": made_up.library(folder / name, source=source)}

    def opened(name, *texts):
        return library(name, *texts), OPENS_OWN.format(name)

    starts_nvcc, python = opened("libjit.so", "libcuda.so.1", "bin/nvcc")
    made_up_ptx = r".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {}"
    cubin = FIXTURES / "cuda13-sm_80.cubin"
    return [
        ({"demo/data/k.cubin": cubin}, ""),
        ({"demo/data/k.ptx": FIXTURES / "cuda12-compute_80.ptx"}, ""),
        ({"demo/tests/k.cubin": cubin, "demo/tests/libcut.so": b"\x7fELF" + bytes(9)}, ""),
        ({"demo/data/cut.cubin": cubin.read_bytes()[:200]}, ""),
        ({"demo/objects/kernels.o": FIXTURES / "kernels.o"}, ""),
        ({"demo/libplugin.so": made_up.library(folder / "libplugin.so", "sm_80")}, ""),
        (library("libshaders.so", made_up_ptx), ""),
        (library("libprobe.so", "libcuda.so.1"), ""),
        (library("libavutil.so.59", "libcuda.so.1"), ""),
        opened("libcompute.so", "libvulkan.so.1"),
        (starts_nvcc | {"demo/k.cuh": ""}, python),
        ({"demo/k.cu": ""}, "def build():\n    subprocess.run(['nvcc', 'k.cu'])"),
    ]


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """A root with a C library, and an empty venv."""
    root = tmp_path_factory.mktemp("root")
    Environment(root / "venv").copy_system(root)
    made_up.write(root / "etc/ld.so.conf", f"/lib/{platform.machine()}-linux-gnu\n")
    return root


def random_module(chance, modules):
    module = chance.choice(modules)
    kept = chance.choice([None] * 6 + [40, 3000])  # the longer piece still names its libraries
    return module.read_bytes()[:kept]


def random_package(seed, modules, extras):
    chance = random.Random(seed)
    names = ["_C", "_fast", "_extra"][: chance.randint(0, 3)]
    files = {f"demo/{name}.abi3.so": random_module(chance, modules) for name in names}
    lines = ["import ctypes, os", *(chance.choice(LOADS).format(name) for name in names)]
    for more_files, python in chance.sample(extras, chance.randint(0, 2)):
        files |= more_files
        lines.append(python)
    return files | {"demo/__init__.py": "\n".join(lines) + "\n"}


def packagings(folder, files, system):
    wheel = pack.wheel(folder, "demo", files, tag=TAG)
    venv = shutil.copytree(system / "venv", folder / "venv")
    shutil.unpack_archive(wheel, venv / SITE, "zip")
    installed = pack.files_of(venv / SITE)
    run("facts", wheel, "-o", folder / "facts.json")
    layer = pack.files_of(system) | {f"venv/{SITE}/{n}": path for n, path in installed.items()}

    def conda(name, site):
        members = {f"{site}/{name}": path for name, path in installed.items()}
        return pack.conda_package(folder / name, "demo", members)

    return {
        "venv": venv,
        "wheel": wheel,
        "conda": conda("demo-1.0-0.conda", SITE),
        "noarch conda": conda("demo-1.0-0.tar.bz2", "site-packages"),
        "lock": pylock(folder / "pylock.toml", wheel, index=None),
        "facts": folder / "facts.json",
        "image": pack.docker_archive(folder / "image.tar", [layer]),
    }


def forms_of_random_package(folder, files, system):
    forms = packagings(folder, files, system)
    if any(name.endswith((".cu", ".cuh")) for name in files):
        del forms["image"]  # only an image shows that its system has no nvcc
    return forms


def outcomes(*arguments):
    answer = json.loads(run("check", *arguments, "--gpu", GPUS, "--driver", "580", "--json").stdout)
    return [outcome(result) for result in answer["results"]]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the image is for x86-64")
@pytest.mark.parametrize(
    "seed", range(400) if os.environ.get("GPUVET_THOROUGH") else [*range(22), 160, 260]
)
def test_packaging_never_changes_a_verdict(tmp_path, modules, extras, system, seed):
    forms = forms_of_random_package(tmp_path, random_package(seed, modules, extras), system)
    found = {name: outcomes(path) for name, path in forms.items()}
    assert found == dict.fromkeys(forms, found["venv"])


def working_package(modules, python):
    python = f"import ctypes, os\nfrom . import _C\n{python}\n"
    return {"demo/__init__.py": python, "demo/util.py": "", "demo/_C.abi3.so": modules[0]}


def on_a100(forms):
    return {name: outcomes(*arguments)[1] for name, arguments in forms.items()}


def alone(forms):
    return {name: [path] for name, path in forms.items()}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the image is for x86-64")
class TestFaultsInEveryPackaging:
    @pytest.mark.parametrize("python", PYTHON_FAULTS)
    def test_python_that_raises(self, tmp_path, modules, system, python):
        forms = packagings(tmp_path, working_package(modules, python), system)
        made_up.write(tmp_path / "real/demo/__init__.py", python)
        made_up.write(tmp_path / "real/demo/util.py", "")
        command = [sys.executable, "-S", "-c", "import demo"]
        raises = subprocess.run(command, cwd=tmp_path / "real", capture_output=True).returncode
        found = on_a100(alone(forms))
        assert found == dict.fromkeys(forms, found["venv"])
        assert found["venv"].split()[0] == ("fails" if raises else "runs")

    @pytest.mark.parametrize("load", LOADS)
    def test_a_damaged_module(self, tmp_path, modules, system, load):
        files = working_package(modules, load.format("_cut"))
        files["demo/_cut.abi3.so"] = modules[0].read_bytes()[:3000]
        forms = packagings(tmp_path, files, system)
        is_sure = load.startswith(("from", "ctypes"))
        expected = "fails file-damaged" if is_sure else "runs"
        assert on_a100(alone(forms)) == dict.fromkeys(forms, expected)

    @pytest.mark.parametrize("load", LOADS[:2])
    def test_an_absent_library(self, tmp_path, modules, system, load):
        """A package on its own leaves libraries to its installer, so it is put into a venv."""
        files = working_package(modules, load.format("_more"))
        files["demo/_more.abi3.so"] = made_up.library(
            tmp_path / "more.so", source=defines("PyInit_x"), links=["libgone.so.1"]
        )
        made = packagings(tmp_path, files, system)
        forms = {name: [made[name]] for name in ("venv", "image")}
        forms |= {name: [made[name], "--into", system / "venv"] for name in ("wheel", "facts")}
        expected = "fails library-missing" if load.startswith("from") else "runs"
        assert on_a100(forms) == dict.fromkeys(forms, expected)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the image is for x86-64")
@pytest.mark.parametrize(
    ("file", "text", "python", "verdict"),
    [
        ("libwgpu_native.so", "libvulkan.so.1", OPENS_OWN, "unknown"),
        ("lib_lightgbm.so", "/etc/OpenCL/vendors", OPENS_OWN, "unknown"),
        ("libplugin.so", "libze_loader.so.1", "", "unknown"),
        ("libcycles.so", "libamdhip64.so", OPENS_OWN, "unknown"),
        ("libglfw.so", "libvulkan.so.1", OPENS_OWN, "cpu-only"),
        ("libplain.so", "vulkan", OPENS_OWN, "cpu-only"),
        ("libplain.so", "", "for name in ['libvulkan.so.1']:\n    ffi.dlopen(name)", "unknown"),
        ("libplain.so", "", "def start():\n    CDLL(util.find_library('OpenCL'))", "unknown"),
    ],
)
def test_another_gpu_api_is_unknown_in_every_packaging(
    tmp_path, system, file, text, python, verdict
):
    library = made_up.library(tmp_path / file, source=f'const char name[] = "{text}";')
    files = {"demo/__init__.py": python.format(file), f"demo/{file}": library}
    forms = packagings(tmp_path, files, system)
    assert {found.split()[0] for found in on_a100(alone(forms)).values()} == {verdict}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the image is for x86-64")
@pytest.mark.parametrize(
    ("extra", "verdict"),
    [
        ("data/k.cubin", "runs"),
        ("tests/k.cubin", "cpu-only"),
        ("data/cut.cubin", "fails"),
        ("libavutil.so.59", "cpu-only"),
    ],
)
def test_files_that_no_python_loads(tmp_path, extras, system, extra, verdict):
    (files,) = (files for files, _ in extras if f"demo/{extra}" in files)
    forms = packagings(tmp_path, files | {"demo/__init__.py": ""}, system)
    assert {found.split()[0] for found in on_a100(alone(forms)).values()} == {verdict}


@pytest.mark.parametrize("source", ["demo/k.cu", "demo/k.cuh"])
def test_saved_facts_show_that_a_package_compiles(tmp_path, extras, system, source):
    ((files, python),) = (extra for extra in extras if source in extra[0])
    made = packagings(tmp_path, files | {"demo/__init__.py": python}, system)
    variables = {"CUDA_HOME": str(toolkit(tmp_path / "cuda", "12.4"))}
    for form in ("wheel", "facts"):
        arguments = [made[form], "--into", system / "venv", "--gpu", "RTX 5090", "--driver", "580"]
        (result,) = json.loads(run("check", *arguments, "--json", env=variables).stdout)["results"]
        assert outcome(result) == "partial compiler-lacks-gpu"


def test_ffmpeg_makes_no_gpu_package_of_a_wheel_with_no_python(tmp_path, extras):
    """As PyQt6-Qt6 is."""
    (files,) = (files for files, _ in extras if "demo/libavutil.so.59" in files)
    assert outcomes(pack.wheel(tmp_path, "demo", files, tag=TAG))[1] == "cpu-only no-gpu-code"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the image is for x86-64")
def test_python_that_opens_hip_does_not_run_on_nvidias_gpu(tmp_path, modules, system):
    python = "from . import _C\ndef start():\n    ctypes.CDLL('libamdhip64.so')\n"
    files = {"demo/__init__.py": python, "demo/_C.abi3.so": modules[-1]}
    forms = packagings(tmp_path, files, system)
    assert on_a100(alone(forms)) == dict.fromkeys(forms, "unknown")


@pytest.fixture
def folder_of_packages(tmp_path, modules):
    """A file that fits every GPU here but the last, beside a wheel that fits only the A100."""
    made_up.write(tmp_path / "dist" / "libgood.so", modules[0].read_bytes())
    files = {"bad/__init__.py": "from . import _C\n", "bad/_C.abi3.so": modules[1]}
    return pack.wheel(tmp_path / "dist", "bad", files)


def test_facts_of_a_folder_hold_its_wheels(tmp_path, folder_of_packages):
    run("facts", tmp_path / "dist", "-o", tmp_path / "dist.json")
    found = outcomes(tmp_path / "dist.json")
    assert found[:3] == ["fails no-kernel-image", "runs", "fails no-kernel-image"]
    assert found == outcomes(tmp_path / "dist")


def test_facts_in_a_folder_are_judged_with_it(tmp_path, folder_of_packages):
    before = outcomes(tmp_path / "dist")
    run("facts", folder_of_packages, "-o", tmp_path / "dist" / "bad.json")
    folder_of_packages.unlink()
    assert outcomes(tmp_path / "dist") == before


@pytest.mark.parametrize(
    "command",
    [("facts",), ("stamp", "--format", "json", "--name", "a", "--version", "1", "--from")],
)
def test_output_never_replaces_a_package(tmp_path, folder_of_packages, command):
    other = pack.wheel(tmp_path, "other", {"other.py": ""})
    before = other.read_bytes()
    assert "would replace it" in refusal(*command, folder_of_packages, "-o", other)
    assert other.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "answers"), json.loads((STORED / "answers.json").read_text()).items()
)
def test_facts_of_the_second_release_keep_their_verdicts(name, answers):
    assert outcomes(STORED / name) == answers


def test_a_wheel_that_old_facts_only_name_is_no_pass():
    assert outcomes(STORED / "folder-with-wheel.json")[1] == "unknown"
    assert "facts again" in run("check", STORED / "folder-with-wheel.json", "--gpu=A100").stdout
