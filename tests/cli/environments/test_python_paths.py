"""Which copy of a module Python finds, with the real interpreter as the oracle."""

import json
import subprocess
import sysconfig

import pytest

import made_up
from command import errors
from made_up_environment import RealEnvironment, runpath


@pytest.fixture
def env(tmp_path):
    return RealEnvironment(tmp_path / "venv")


def add_copy(folder, target):
    made_up.write(folder / "demo/__init__.py", "def load():\n    from . import _C\n")
    made_up.library(folder / "demo/_C.abi3.so", target)


def imported_from(env, variables):
    command = [env.python, "-B", "-c", "import demo; print(demo.__path__[0], end='')"]
    return subprocess.check_output(command, text=True, env=variables)


@pytest.mark.parametrize(("editable", "users"), [("sm_90", "sm_80"), ("sm_80", "sm_90")])
def test_a_pth_folder_comes_before_the_users_packages(env, tmp_path, editable, users):
    settings = env.prefix / "pyvenv.cfg"
    lines = [line for line in settings.read_text().splitlines() if "system-site" not in line]
    settings.write_text("\n".join(lines))  # CPython takes the absent key for true
    add_copy(tmp_path / ".local" / env.site.relative_to(env.prefix), users)
    variables, only = {"HOME": str(tmp_path)}, ["--package", "demo"]
    assert ".local" in imported_from(env, variables)
    assert bool(errors(env.check(*only, env=variables))) == (users == "sm_90")
    add_copy(tmp_path / "src", editable)
    env.record("demo", "1", env.text("demo.pth", str(tmp_path / "src")))
    assert imported_from(env, variables) == str(tmp_path / "src/demo")
    assert bool(errors(env.check(*only, env=variables))) == (editable == "sm_90")


def test_a_stale_folder_of_another_python_is_left_alone(env):
    add_copy(env.site, "sm_90")
    add_copy(env.prefix / "lib/python3.1/site-packages", "sm_80")
    assert imported_from(env, {}) == str(env.site / "demo")
    assert env.check()["verdict"] == "fails"


def test_a_module_below_a_folder_named_include(env):
    env.record("demo", "1", env.text("demo/__init__.py", "from .include import _C"))
    env.library("demo/include/_C.abi3.so", "sm_90")
    assert errors(env.check())[0]["rule"] == "no-kernel-image"


OWN = sysconfig.get_config_var("EXT_SUFFIX")


@pytest.mark.parametrize(
    "suffix",
    [OWN, ".abi3t.so", OWN.replace("gnu", "musl"), OWN.split("-linux")[0] + "x-linux-gnu.so"],
)
def test_only_this_pythons_suffixes_are_imported(env, suffix):
    env.text("demo/__init__.py", "from . import _C")
    env.library(f"demo/_C{suffix}", "sm_80")
    is_found = "cannot import name" not in env.raised("demo")
    assert is_found == (suffix == OWN) == (env.check()["verdict"] == "runs")


def test_an_editable_install_by_meson(env, tmp_path):
    source = made_up.write(tmp_path / "demo/__init__.py", "from . import _C")
    module = made_up.library(tmp_path / "build/cp3/_C.abi3.so", "sm_90")
    plan = {
        "targets": {str(module): {"destination": "{py_platlib}/demo/_C.abi3.so"}},
        "python": {str(source): {"destination": "{py_purelib}/demo/__init__.py"}},
    }
    made_up.write(module.parent / "meson-info/intro-install_plan.json", json.dumps(plan))
    call = f"\ninstall(\n    'demo',\n    {{'demo'}},\n    '{module.parent}',\n    ['ninja'],\n)\n"
    loader = env.text("_demo_editable_loader.py", call)
    env.record("demo", "1", loader, env.text("demo-editable.pth", "import _demo_editable_loader"))
    assert [item["rule"] for item in errors(env.check())] == ["no-kernel-image"]
    assert env.check(gpu="H100")["verdict"] == "runs"


def test_an_editable_install_keeps_its_built_files_in_site_packages(env, tmp_path):
    """As scikit-build-core's does."""
    made_up.write(tmp_path / "src/demo/__init__.py", "from . import _C")
    hook = env.text("_demo_editable.pth", f"import _demo_editable\n{tmp_path / 'src'}\n")
    env.record("demo", "1", hook, env.library("demo/_C.abi3.so", "sm_80"))
    assert env.check()["findings"] == []


def test_links_that_a_hook_makes_when_python_first_starts(env):
    """As wheel-axle's does for holoscan."""
    library = env.library("demo/libcore.so.4.6")
    module = env.library(
        "demo/_C.abi3.so", "sm_80", links=["libcore.so.4"], flags=runpath("$ORIGIN")
    )
    env.record("demo", "1", library, module, env.text("demo/__init__.py", "from . import _C"))
    assert env.check()["verdict"] == "fails"
    env.text(
        "demo-1.dist-info/symlinks.txt", "demo-1.data/purelib/demo/libcore.so.4,libcore.so.4.6,0\n"
    )
    env.text("demo-1.pth", "import wheel_axle.runtime; wheel_axle.runtime.finalize(fullname);")
    assert env.check()["verdict"] == "runs"


def test_the_systems_modules_for_another_python_do_not_fail_a_venv(env, tmp_path):
    """Debian builds apt_pkg for its own Python, and a venv of a newer one sees it too."""
    settings = f"home = {tmp_path}/usr/bin\ninclude-system-site-packages = true\n"
    made_up.write(env.prefix / "pyvenv.cfg", settings)
    made_up.library(tmp_path / "usr/lib/python3/dist-packages/apt_pkg.cpython-311-x86_64.so")
    assert env.check()["verdict"] == "cpu-only"
