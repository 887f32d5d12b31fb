"""Which packages and files count for the verdict of an environment."""

import json

import pytest

import made_up
from command import errors, outcome, run
from made_up import calls_source
from made_up_environment import Environment, defines, rpath
from made_up_torch import add_small_torch

OPENS = "import ctypes, os\nHERE = os.path.dirname(__file__)\n"


@pytest.fixture
def env(tmp_path):
    return Environment(tmp_path / "venv")


def add_package(env, name, code, python="from . import _C", version="1.0", requires=(), **options):
    files = [env.text(f"{name}/__init__.py", python)]
    if code is not None:
        files.append(env.library(f"{name}/_C.abi3.so", *filter(None, [code]), **options))
    env.record(name, version, *files, requires=requires)


def test_symbols_may_come_from_a_library_that_a_dependency_opens_globally(env):
    shared = env.library("ffi/lib/libffi_core.so", source=defines("ffi_call_it"))
    opens = OPENS + "ctypes.CDLL(os.path.join(HERE, 'lib', 'libffi_core.so'), ctypes.RTLD_GLOBAL)"
    env.record("ffi", "1", shared, env.text("ffi/__init__.py", opens))
    python = "import ffi\nfrom . import _C"
    add_package(env, "ops", "sm_80", python, requires=["ffi"], source=calls_source("ffi_call_it"))
    module = env.site / "ops/_C.abi3.so"
    assert env.load(shared, module) != "" == env.load(f"+{shared}", module)
    assert outcome(env.check()) == "runs"
    env.text("ffi/__init__.py", opens.replace(", ctypes.RTLD_GLOBAL", ""))
    assert outcome(env.check()) == "fails symbol-missing"


@pytest.mark.parametrize(
    ("second", "gpu", "verdict"),
    [
        ("sm_90a", "H100", "runs"),
        ("sm_90a", "A100", "runs"),
        ("sm_90a", "T4", "fails"),
        ("sm_80 sm_90", "H100", "fails"),
    ],
)
def test_two_libraries_may_share_the_gpus_between_them(env, second, gpu, verdict):
    names = {"libtwo.so": "sm_80 sm_120", "libthree.so": second}
    python = OPENS + "".join(f"ctypes.CDLL(os.path.join(HERE, '{name}'))\n" for name in names)
    files = [env.library(f"attn/{name}", code) for name, code in names.items()]
    env.record("attn", "1", *files, env.text("attn/__init__.py", python))
    assert env.check(gpu=gpu)["verdict"] == verdict


@pytest.mark.parametrize("spelling", ["flash-attn", "flash_attn", "Flash.Attn"])
def test_a_profile_applies_however_it_spells_the_package(env, tmp_path, spelling):
    add_package(env, "flash_attn", "sm_80")
    env.library("flash_attn/_attention.so", "sm_90")
    assert env.check()["verdict"] == "runs"
    files = [{"files": "flash_attn/_attention*.so"}]
    profile = {"name": "a", "packages": [spelling], "sources": ["x"], "files": files}
    made_up.write(tmp_path / "profiles" / "a.json", json.dumps(profile))
    assert env.check("--profiles", tmp_path / "profiles")["verdict"] == "fails"


def test_kernels_that_lack_only_the_oldest_gpu_are_shown_without_verbose(tmp_path):
    path = made_up.library(tmp_path / "libops.so", "sm_75 sm_80 sm_90", "sm_80 sm_90")
    assert "warning[kernels-missing]" in run("check", path, "--gpu", "T4").stdout
    assert "kernels-missing" not in run("check", path, "--gpu", "A100").stdout


IN_FUNCTION = "import good\ndef load():\n    import vision\n"
GUARDED = "import good\ndef load():\n    try: import vision\n    except ImportError: pass\n"

BY_HELPER = (
    "import good, importlib\ndef need(name):\n    return importlib.import_module(name)\n"
    "def load():\n    need('vision')\n"
)
BY_DOTTED_NAME = BY_HELPER.replace("'vision'", "'vision._C'")
BY_TWO_HELPERS = BY_HELPER.replace("need('", "want('") + "def want(name):\n    need(name)\n"
BY_VARIABLE = "import good\nNAME = 'vision'\ndef load():\n    __import__(NAME)\n"


@pytest.fixture
def broken_vision(env):
    add_package(env, "good", "sm_80")
    add_package(env, "vision", "sm_80", version="2.0", source=calls_source("absent"))
    assert env.load(env.site / "vision/_C.abi3.so") != ""
    return env


@pytest.mark.parametrize(
    ("python", "verdict"),
    [
        (python, "fails")
        for python in (IN_FUNCTION, BY_HELPER, BY_DOTTED_NAME, BY_TWO_HELPERS, BY_VARIABLE)
    ]
    + [(GUARDED, "runs"), ("import good", "runs")],
)
@pytest.mark.parametrize("options", [(), ("--package", "app")])
def test_what_an_application_imports_with_no_handler_counts(
    broken_vision, python, verdict, options
):
    add_package(broken_vision, "app", None, python, requires=["good", "vision"])
    assert broken_vision.check(*options)["verdict"] == verdict


@pytest.mark.parametrize("gpus", ["H100", "H100,T4"])
def test_a_dependency_is_marked_as_not_counted_when_the_verdict_fails(broken_vision, gpus):
    add_package(broken_vision, "app", None, "import good", requires=["good", "vision"])
    lines = run("check", broken_vision.prefix, "--gpu", gpus).stdout.splitlines()
    assert lines[0].startswith("fails")
    marked = [line for line in lines if "(not counted)" in line or "2.0 *" in line]
    assert len(marked) == 1 and "vision" in marked[0] and "good" not in marked[0]


@pytest.mark.parametrize(
    ("code", "rule", "severity"),
    [("compute_70", "needs-jit", "note"), ("sm_90", "no-kernel-image", "warning")],
)
def test_a_dependency_that_does_not_count_warns_only_if_it_fails(env, code, rule, severity):
    add_package(env, "good", "sm_80")
    add_package(env, "video", code)
    add_package(env, "app", None, "import good", requires=["good", "video"])
    (finding,) = env.check()["findings"]
    assert (finding["rule"], finding["severity"]) == (rule, severity)


def test_what_a_framework_imports_in_a_function_does_not_count(broken_vision):
    broken_vision.wheel_library("cuda_runtime", "libcudart.so.12")
    add_small_torch(broken_vision)
    broken_vision.text("torch/compiler.py", IN_FUNCTION)
    (metadata,) = broken_vision.site.glob("torch-*.dist-info/METADATA")
    metadata.write_text("Requires-Dist: vision\n" + metadata.read_text())
    assert broken_vision.check()["verdict"] == "runs"


def test_what_only_a_dependency_imports_in_a_function_does_not_count(broken_vision):
    add_package(broken_vision, "models", None, IN_FUNCTION, requires=["good", "vision"])
    add_package(broken_vision, "app", None, "import models", requires=["models"])
    assert broken_vision.check()["verdict"] == "runs"


@pytest.mark.parametrize(("python", "verdict"), [(IN_FUNCTION, "fails"), (GUARDED, "runs")])
def test_an_application_may_require_the_extra_of_what_it_imports(broken_vision, python, verdict):
    add_package(broken_vision, "models", None, python, requires=["good", "vision; extra == 'see'"])
    add_package(broken_vision, "app", None, "import models", requires=["models", "vision"])
    assert broken_vision.check()["verdict"] == verdict


def test_an_applications_broken_pin_is_a_warning(env):
    add_package(env, "good", "sm_80")
    add_package(env, "zoo", None, "", version="1.0")
    add_package(env, "app", None, "import good, zoo", requires=["good", "zoo>=2"])
    result = env.check()
    (finding,) = result["findings"]
    assert (result["verdict"], finding["severity"]) == ("runs", "warning")
    assert "app 1.0 requires zoo>=2, and zoo 1.0 is installed" in finding["message"]


@pytest.mark.parametrize(
    ("python", "verdict"),
    [
        ("if is_built():\n    from . import _C", "partial"),
        ("try: from . import _C\nexcept ImportError: pass", "runs"),
    ],
)
def test_an_extension_with_no_device_code_must_suit_its_framework(env, python, verdict):
    env.wheel_library("cuda_runtime", "libcudart.so.12")
    add_small_torch(env)
    options = {"links": ["libc10.so"], "source": calls_source("_ZN3c103oldEv")}
    add_package(env, "harmonics", "", f"import torch\n{python}", requires=["torch"], **options)
    assert env.check()["verdict"] == verdict


@pytest.fixture
def conda(tmp_path):
    return Environment(tmp_path / "conda", settings=None)


def test_a_plug_in_finds_the_libraries_beside_it(conda):
    folder = conda.prefix / "lib" / "server"
    plug_in = made_up.library(folder / "libcuda_backend.so", "sm_80", links=["libbase.so"])
    conda.conda_record("server", "1", plug_in)
    assert outcome(conda.check()) == "fails library-missing"
    conda.conda_record("server", "1", plug_in, made_up.library(folder / "libbase.so"))
    assert outcome(conda.check()) == "runs"


def test_condas_cpu_build_is_named(conda):
    conda.conda_record("llama.cpp", "1", made_up.library(conda.prefix / "lib" / "libllama.so"))
    record = conda.prefix / "conda-meta" / "llama.cpp-1-0.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"build": "cpu_mkl_h1_0"}))
    (finding,) = errors(conda.check())
    assert finding["message"] == "llama.cpp 1 is a CPU-only build"


def test_a_framework_is_the_root_of_a_circle_of_requirements(env):
    env.wheel_library("cuda_runtime", "libcudart.so.12")
    add_small_torch(env, requires=["compiler"])
    add_package(env, "compiler", "sm_90", requires=["torch"])
    result = env.check()
    assert result["verdict"] == "runs"
    assert {each["name"]: each["verdict"] for each in result["packages"]}["compiler"] == "fails"


def test_only_a_failure_counts_of_what_an_application_imports_later(env):
    add_package(env, "good", "sm_80")
    module = env.library("vision/_C.abi3.so", "sm_80 sm_90", "sm_75 sm_90")
    env.record("vision", "1", module, env.text("vision/__init__.py", "from . import _C"))
    add_package(env, "app", None, IN_FUNCTION, requires=["good", "vision"])
    assert env.check("--package", "vision")["verdict"] == "partial"
    assert env.check()["verdict"] == "runs"


def add_cpu_package(env, name, python):
    """Its module cannot load, as cv2's cannot on a server with no libGL."""
    module = env.library(f"{name}/{name}.abi3.so", source=calls_source("absent"))
    assert env.load(module) != ""
    env.record(name, "1", module, env.text(f"{name}/__init__.py", python))


REIMPORTS = """import importlib, sys
def start():
    sys.path.insert(0, __path__[0])
    own = sys.modules.pop('image')
    importlib.import_module('image')
start()"""


@pytest.mark.parametrize("code", [None, "sm_80"])
@pytest.mark.parametrize(
    ("python", "image", "verdict"),
    [
        ("import image", "from . import image", "fails symbol-missing"),
        ("import image", REIMPORTS, "fails symbol-missing"),
        (
            "import image",
            REIMPORTS.replace("importlib.import_module('image')", "import image"),
            "fails symbol-missing",
        ),
        ("import helper", "from . import image", "fails symbol-missing"),
        ("import image.image", "", "fails symbol-missing"),
        ("import image", "", "runs"),
        ("try: import image\nexcept ImportError: pass", "from . import image", "runs"),
        ("def f(): import image", "from . import image", "runs"),
    ],
)
def test_a_cpu_only_module_that_is_sure_to_be_imported_must_load(env, code, python, image, verdict):
    add_package(env, "good", "sm_80")
    add_cpu_package(env, "image", image)
    add_package(env, "helper", None, "import image")
    python = f"import good\n{python}\n" + ("from . import _C" if code else "")
    add_package(env, "app", code, python, requires=["good", "helper", "image"])
    assert outcome(env.check()) == verdict


def test_a_preload_counts_in_a_package_that_declares_nothing(env):
    shared = env.library("core/core.libs/libshared.so", source=defines("shared_call"))
    opens = OPENS + "ctypes.CDLL(HERE + '/core.libs/libshared.so', ctypes.RTLD_GLOBAL)"
    env.record("core", "1", shared, env.text("core/__init__.py", opens))
    add_package(env, "helper", None, "import core")
    python = "import helper\nfrom . import _C"
    add_package(env, "ops", "sm_80", python, source=calls_source("shared_call"))
    assert env.load(f"+{shared}", env.site / "ops/_C.abi3.so") == ""
    assert outcome(env.check()) == "runs"


@pytest.mark.parametrize(
    ("soname", "verdict"),
    [
        ("libOpenCL-a5a9c2e2.so.1.0.0", "unknown"),
        ("libvulkan.so.1", "unknown"),
        ("libOpenCLTools.so", "cpu-only"),
    ],
)
def test_a_module_that_links_another_gpu_api_is_not_called_cpu_only(env, soname, verdict):
    env.library(f"compute/{soname}")
    add_package(env, "compute", "", links=[soname], flags=rpath("$ORIGIN"))
    result = env.check()
    assert result["verdict"] == verdict
    assert "CUDA or ROCm" in result["findings"][0]["message"]


def test_a_desktops_library_is_named_by_its_system_package(env, tmp_path):
    add_package(env, "ops", "sm_80", links=["libGL.so.1"])
    env.copy_system(tmp_path)
    (finding,) = errors(env.check("--root", tmp_path, path="/venv"))
    assert "apt install libgl1" in finding["fix"]
