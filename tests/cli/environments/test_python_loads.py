"""What a package's Python makes of a file that cannot load, and which packages count."""

import random
import subprocess
import sys
import textwrap

import pytest

import made_up
from command import document, errors, outcome, refusal
from made_up import calls_source
from made_up_environment import defines, runpath
from made_up_modules import RUNTIME, add_module, only_error, verdicts, with_runtime
from python_oracle import relaid

BROKEN = ["libcudart.so.12", "libabsent.so.1"]


@pytest.fixture
def env(tmp_path):
    return with_runtime(tmp_path / "venv")


@pytest.fixture(scope="module")
def with_broken_files(tmp_path_factory):
    env = with_runtime(tmp_path_factory.mktemp("broken") / "venv")
    add_module(env, "sm_80")
    for name in ("_extra.abi3.so", "libextra.so"):
        env.library(f"demo/{name}", links=BROKEN, flags=runpath(RUNTIME))
    env.text("demo/inner/deep.py", "from .. import _extra")
    env.text("demo/inner/__init__.py", "from . import deep")
    env.text(
        "demo/helper.py",
        "import ctypes, os\nHERE = os.path.dirname(__file__)\n"
        "def load(name):\n    return ctypes.CDLL(os.path.join(HERE, f'lib{name}.so'))\n",
    )
    env.text("demo/c.py", "from .helper import load\ndef DLL(name):\n    return load(name)")
    return env


LOAD = "import ctypes, os\nPATH = os.path.dirname(__file__) + '/libextra.so'\n"
PROGRAMS = [
    "from . import _extra",
    "import demo._extra as extra",
    "from .inner import *",
    "x = 1; from . import (\n  _extra,\n)",
    "class A:\n\tfrom . import _extra",
    "import importlib\nimportlib.import_module('demo._extra')",
    "def start():\n    from . import _extra\nstart()",
    "def start():\n    inner()\ndef inner():\n    from . import _extra\nstart()",
    "if __package__ or '.' in __name__:\n    from . import _extra\nelse:\n    import _extra",
    "try: import os\nexcept ImportError: pass\nelse: from . import _extra",
    "try: from . import _extra\nexcept ImportError:\n  if id: raise\n  else: raise",
    "try: from . import _extra\nexcept ImportError: import demo._extra",
    "import sys\nif sys.version_info >= (3, 8):\n    from . import _extra",
    "import sys\nif sys.version_info < (3, 8):\n    from . import _extra",
    "import importlib\nimportlib.import_module('._extra', package='demo')",
    "import importlib\nimportlib.import_module(f'{__name__}._extra')",
    "from importlib import import_module as load\nload('demo._extra')",
    "def later():\n    from . import _extra",
    "try:  # optional\n    from . import _extra\nexcept ImportError:\n    pass",
    "try:\n    x = 1\n    from . import _extra\nexcept Exception: pass",
    "try: from . import _extra\nexcept (OSError, ImportError): pass",
    "try:\n    from . import _extra\nexcept ImportError as e:\n    raise RuntimeError('no') from e",
    "try:\n    from . import _extra\nexcept ModuleNotFoundError:\n    pass",
    "try:\n    from . import _extra\nfinally:\n    pass",
    "import contextlib\nwith contextlib.suppress(ImportError):\n    from . import _extra",
    "import warnings\nwith warnings.catch_warnings():\n    from . import _extra",
    "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from . import _extra",
    "import typing\nif typing.TYPE_CHECKING: pass\nelse: from . import _extra",
    "import sys\nif sys.platform == 'win32':\n    from . import _extra",
    "import sys\nif sys.platform.startswith('linux'):\n    from . import _extra",
    "import os\nif os.environ.get('EXTRA'):\n    from . import _extra",
    '"""\nfrom . import _extra\n"""',
    "# from . import _extra",
    "x = f\"{'#'}\"\r\nfrom . import _extra\r\n",
    LOAD + "ctypes.CDLL(PATH)",
    LOAD + "try:\n    ctypes.CDLL(PATH)\nexcept OSError:\n    pass",
    LOAD + "try:\n    ctypes.cdll.LoadLibrary(PATH)\nexcept ImportError:\n    pass",
    LOAD + "def load():\n    if True: return\n    ctypes.CDLL(PATH)\nload()",
    "from .helper import load\nload('extra')",
    "from . import helper\nlibrary = helper.load('extra')",
    "from . import helper",
    "from . import c\ndef inner():\n    c.DLL('extra')\ndef start():\n    inner()\nstart()",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_it_fails_just_when_the_real_import_raises(with_broken_files, program):
    env = with_broken_files
    init = env.text("demo/__init__.py", program + "\n")
    command = [sys.executable, "-B", "-S", "-c", "import demo"]
    real = subprocess.run(command, cwd=env.site, capture_output=True, text=True, env={})
    assert real.returncode == 0 or "libabsent.so.1" in real.stderr
    init.write_bytes(init.read_bytes() + b"from . import _C\n")  # no real Python could import it
    assert outcome(env.check()) == ("fails library-missing" if real.returncode else "runs")


@pytest.mark.parametrize(
    "start",
    [
        "x = (",
        "'''",
        "\0",
        "x = 1\n" * (2 << 20),
        "1\n" * (1 << 18),
        "1," * (1 << 20),
        "a=b;" * 250_000,
    ],
    ids=len,
)
def test_python_that_cannot_be_read_is_no_pass(with_broken_files, start):
    with_broken_files.text("demo/__init__.py", f"from . import _extra\n{start}")
    assert with_broken_files.check()["verdict"] == "unknown"


LATER_USES = {
    "from . import _extra": True,
    "def f():\n    from demo._extra import (\n a)": True,
    "from . import (  # (sic)\n    helper,\n    _extra,\n)": True,
    "from . import helper, \\\r\n    _extra\r\n": True,
    "from ._extra \\\n    import a": True,
    "if x: import os, demo._extra": True,
    "__import__('demo._extra')": True,
    "from .helper import load\nload('extra')": True,
    "import importlib.util as u\nu.spec_from_file_location('demo._extra', find())": True,
    "from . import c as _extras\n_extra = 'an extra one'": False,
}


@pytest.mark.parametrize("text", LATER_USES)
def test_a_file_that_the_import_does_not_reach_may_name_a_module(with_broken_files, text):
    env = with_broken_files
    env.text("demo/inner/deep.py", "")
    env.text("demo/__init__.py", "from . import _C")
    env.text("demo/unreached.py", text)
    answer = document("check", env.prefix, "--gpu", "A100", "--driver", "580")
    (env.site / "demo/unreached.py").unlink()
    env.text("demo/inner/deep.py", "from .. import _extra")
    assert answer["verdict"] == "runs"
    assert any(f"{name}.py:" in str(answer) for name in ("unreached", "helper")) == LATER_USES[text]


def test_comments_and_layout_never_change_what_loads(with_broken_files):
    env, rng = with_broken_files, random.Random(1)

    def answer(name, text):
        env.text("demo/__init__.py", "from . import _C")
        env.text(name, text)
        result = env.check()
        (env.site / name).unlink()
        return outcome(result), [(item["severity"], item["message"]) for item in result["findings"]]

    for name, texts in (("demo/__init__.py", PROGRAMS), ("demo/unreached.py", LATER_USES)):
        for text in (text.replace("\r", "") + "\n" for text in texts):
            assert answer(name, relaid(text, rng)) == answer(name, text), text


@pytest.mark.parametrize("padding", range(9))
def test_a_load_that_spells_no_name_is_found_wherever_it_stands(env, padding):
    add_module(env, "sm_80")
    env.library("demo/libextra.so", links=BROKEN, flags=runpath(RUNTIME))
    env.text("demo/names.py", "STEM = 'ext'\nFILE = f'libextr{STEM}'")
    text = "import ctypes\nfrom .names import FILE\n" + "\n" * padding + "ctypes.CDLL(FILE)"
    env.text("demo/unreached.py", text)
    assert f"unreached.py:{3 + padding}" in str(env.check())


@pytest.mark.parametrize(
    ("names", "name"),
    [
        ("", "'libextra.so'"),
        ("", "f'libextr{STEM}'"),
        ("NAME = 'libextra.so'\ntry: ctypes.CDLL(NAME)\nexcept OSError: pass", "names.NAME"),
        ("def f(): return 'libextra.so'\ntry: ctypes.CDLL(f())\nexcept OSError: pass", "names.f()"),
    ],
)
def test_a_large_package_gets_the_answer_of_a_small_one(env, names, name):
    add_module(env, "sm_80")
    env.library("demo/libextra.so", "sm_80", links=BROKEN, flags=runpath(RUNTIME))
    env.text("demo/names.py", names)
    env.text("demo/unreached.py", f"from . import names\nctypes.CDLL(HERE / {name})")
    small = env.check()
    for number in range(1001):
        env.text(f"demo/part{number}.py", "")
    assert env.check() == small
    assert "unreached.py:2" in str(small)


def test_a_recorded_library_among_headers_is_found(env):
    env.record("dep", "1.0", env.library("dep/include/lib/libdep.so"))
    add_module(env, "sm_80", links=["libdep.so"])
    assert "dep/include/lib" in only_error(env.check())["fix"]


def test_a_preload_counts_only_before_the_import(env):
    env.wheel_library("cufft", "libcufft.so.11")
    add_module(env, "sm_80", links=["libcufft.so.11"])
    load = "ctypes.CDLL(os.path.join(folder, 'libcufft.so.11'))\n"
    for init, expected in (
        (load + "from . import _C", "runs"),
        ("from . import _C\n" + load, "fails library-missing"),
        ("# x.load_library()\nfrom . import _C", "fails library-missing"),
        ("load_nvidia_dynamic_lib('cufft')\nfrom . import _C", "runs"),
    ):
        env.text("demo/__init__.py", init)
        assert outcome(env.check()) == expected, init


def test_a_companion_packages_helper_loads_the_library(env):
    library = env.library("libcore/lib64/libcore.so", "sm_80")
    helper = "def load_library():\n    return ctypes.CDLL(os.path.join(HERE, 'libcore.so'))"
    env.record("libcore", "1", library, env.text("libcore/__init__.py", helper))
    add_module(env, links=["libcore.so"], init="import libcore")
    assert outcome(env.check()) == "fails library-missing"
    add_module(env, links=["libcore.so"], init="import libcore\nlibcore.load_library()")
    assert outcome(env.check()) == "runs"


def test_the_only_kernels_count_even_under_a_guard(env):
    add_module(env, "sm_90")
    env.text("demo/__init__.py", "try:\n    from . import _C\nexcept ImportError: pass")
    assert outcome(env.check()) == "fails no-kernel-image"
    tries_all = "for f in here.glob('_C*.so'):\n  try: ops.load_library(f)\n  except Exception: ..."
    env.text("demo/__init__.py", tries_all)
    assert (outcome(env.check()), outcome(env.check(gpu="H100"))) == ("runs", "runs")


@pytest.mark.parametrize("data", [b"", bytes(9000), None])
def test_the_only_module_is_empty_or_gone_beside_a_healthy_package(env, data):
    add_module(env, "sm_80", name="good")
    module = add_module(env, "sm_80")
    module.unlink() if data is None else module.write_bytes(data)
    assert env.load(module)
    assert verdicts(env.check()) == {"good": "runs", "demo": "fails"}


def app_that_requires_demo(env, init):
    files = [env.library("app/_C.abi3.so", "sm_80"), env.text("app/__init__.py", init)]
    env.record("My_App", "1", *files, requires=["demo"])


def test_a_dependency_counts_only_if_it_is_imported_or_asked_for(env):
    feature = "def feature():\n    try: import demo\n    except ImportError: pass"
    add_module(env, "sm_90")
    app_that_requires_demo(env, "from . import _C\n" + feature)
    result = env.check()
    assert (outcome(result), verdicts(result)) == ("runs", {"demo": "fails", "My_App": "runs"})
    assert [finding["severity"] for finding in result["findings"]] == ["warning"]
    assert verdicts(env.check("--package", "my.app")) == {"My_App": "runs"}
    assert outcome(env.check("--package", "DEMO")) == "fails no-kernel-image"
    assert "no package named gone" in refusal("check", env.prefix, "--gpu=T4", "--package=gone")
    marked = env.text("demo-1.0.dist-info/REQUESTED", "")
    assert outcome(env.check()) == "fails no-kernel-image"
    marked.unlink()
    app_that_requires_demo(env, "import demo\nfrom . import _C")
    assert verdicts(env.check()) == {"demo": "fails", "My_App": "fails"}
    waived = env.check("--package", "my-app", "--ignore", "no-kernel-image:my-app")
    assert verdicts(waived) == {"demo": "fails", "My_App": "runs"}


def test_a_package_that_only_gathers_others_stands_for_them(env):
    add_module(env, "sm_90")
    add_module(env, "sm_80", name="other")
    env.record("bundle", "1", requires=["demo"])
    assert outcome(env.check()) == "fails no-kernel-image"


def test_the_environments_cuda_selects_a_folder_and_a_distribution(env):
    for major, target in ((12, "sm_90"), (13, "sm_80")):
        env.library(f"multi/cu{major}/libmulti.so", target)
    assert only_error(env.check())["file"] == "multi/cu12/libmulti.so"
    for major, target in ((12, "sm_80"), (13, "sm_90")):
        env.record(f"twin-cu{major}", "1", env.library(f"twin_cu{major}/_C.abi3.so", target))
    assert verdicts(env.check()) == {"multi": "fails", "twin-cu12": "runs"}


def test_code_that_tries_each_build_fails_only_if_all_do(env):
    add_module(env, "sm_80", name="good")
    tries = """
        def load():
            for major in (7, 6):
                try:
                    return ctypes.CDLL(find(f"libcodec{major}.so"))
                except OSError:
                    pass
            raise RuntimeError("no FFmpeg")
        load()
    """
    env.text("codec/__init__.py", textwrap.dedent(tries))
    for major in (6, 7):
        env.library(f"codec/libcodec{major}.so", links=["libc10.so", f"libav.so.{major}"])
    env.library("codec/libc10.so")
    variables = {"LD_LIBRARY_PATH": str(env.site / "codec")}
    assert "libav.so." in only_error(env.check(env=variables))["message"]
    env.library("codec/libav.so.6")
    assert errors(env.check(env=variables)) == []


def test_a_plug_in_finds_its_needs_in_its_host(env):
    host = env.library("host/lib/libhost.so", source=defines("from_host"))
    env.library(
        "host/lib/plugins/libcuda_plugin.so",
        "sm_80",
        links=[host.name],
        source=calls_source("from_host"),
    )
    assert (outcome(env.check()), verdicts(env.check())) == ("runs", {"host": "runs"})


def test_the_driver_opened_by_a_linked_library_or_through_its_bindings(env):
    opens = 'const char *name = "libcuda.so.1";' + calls_source("dlopen")
    for package, library in (("renderer", "libjit.so"), ("player", "libavcodec-1.so")):
        env.library(f"{package}/{library}", source=opens)
        env.library(f"{package}/_C.abi3.so", links=[library], flags=runpath("$ORIGIN"))
    env.record("cuda-bindings", "12.9")
    env.record("pure", "1", env.text("pure/__init__.py", ""), requires=["cuda-bindings"])
    assert verdicts(env.check()) == {"renderer": "runs", "pure": "runs"}


def test_pythonpath_and_the_users_folder_come_first(env, tmp_path):
    add_module(env, "sm_80")
    other = with_runtime(tmp_path / "home" / ".local")
    (other.prefix / "pyvenv.cfg").unlink()
    add_module(other, "sm_90")
    found = only_error(env.check(env={"PYTHONPATH": str(other.site)}))
    assert "demo 1.0 (from PYTHONPATH)" in found["message"]
    home = {"HOME": str(tmp_path / "home")}
    assert outcome(env.check(env=home)) == "runs"
    made_up.write(env.prefix / "pyvenv.cfg", "home = /no/bin\ninclude-system-site-packages = true")
    (env.site / "demo/__init__.py").unlink()
    (env.site / "demo/_C.abi3.so").unlink()
    (env.site / "demo-1.0.dist-info/RECORD").write_text("")
    assert outcome(env.check(env=home)) == "fails no-kernel-image"
    assert env.check(env={**home, "PYTHONNOUSERSITE": "1"})["verdict"] == "cpu-only"


@pytest.mark.parametrize("folder", ["local/lib/python3.12", "lib/python3"])
def test_debians_folders_of_packages(tmp_path, folder):
    env = with_runtime(tmp_path / "venv")
    made_up.write(env.prefix / "pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = true")
    made_up.library(tmp_path / f"usr/{folder}/dist-packages/demo/_C.abi3.so", "sm_90")
    result = env.check("--root", tmp_path, "--no-deps", path="/venv")
    assert verdicts(result) == {"demo": "fails"}


def test_a_target_folder_and_a_package_in_it_agree(env, tmp_path):
    add_module(env, "sm_80", init="try: from . import _new\nexcept ImportError: pass")
    env.library("demo/_new.abi3.so", "sm_90")
    made_up.write(env.site / "demo/data/kernel.ptx", made_up.ptx("sm_100", "8.7", ["k"]))
    target = env.site.rename(tmp_path / "target")
    for path in (target, target / "demo"):
        assert document("check", path, "--gpu", "A100")["verdict"] == "runs"


def test_modules_of_python_3_7_have_another_suffix(env):
    site = env.site.parent.rename(env.site.parent.with_name("python3.7")) / "site-packages"
    made_up.library(site / "demo/_C.cpython-37m-x86_64-linux-gnu.so", "sm_80")
    made_up.write(site / "demo/__init__.py", "from . import _C")
    assert env.check()["findings"] == []
