"""Which files and packages of a made-up environment are judged."""

import os

import pytest

import made_up
from command import document, outcome, refusal, run
from made_up import calls_source
from made_up_environment import Environment, defines, rpath, runpath
from made_up_modules import RUNTIME, add_module, only_error, verdicts, with_runtime


@pytest.fixture
def env(tmp_path):
    return with_runtime(tmp_path / "venv")


def test_healthy_environment_by_any_of_its_names(env):
    module = add_module(env, "sm_80")
    env.record("plain", "2.0", env.library("plain/_speed.abi3.so", links=["libabsent.so.1"]))
    assert env.load(module) == ""
    for path in (env.prefix, env.site, module.parent, module):
        result = env.check(path=path)
        assert (result["verdict"], result["findings"]) == ("runs", [])
        assert result["packages"] == [{"name": "demo", "version": "1.0", "verdict": "runs"}]
    active = {"VIRTUAL_ENV": str(env.prefix)}
    assert document("check", "--gpu", "T4", env=active)["verdict"] == "fails"
    assert "no venv or conda environment is active" in refusal("check", "--gpu", "T4")
    assert "runs      demo 1.0" in run("check", env.prefix, "--gpu", "A100").stdout


def test_each_package_has_its_own_verdict(env):
    add_module(env, "sm_80")
    add_module(env, "sm_90a", name="hopper")
    result = env.check()
    assert (verdicts(result), only_error(result)["package"]) == (
        {"demo": "runs", "hopper": "fails"},
        "hopper",
    )
    assert env.check("--ignore", "no-kernel-image:hop*")["verdict"] == "runs"
    assert env.check(path=env.site / "demo")["verdict"] == "runs"


def test_device_code_and_driver_rules_reach_what_is_loaded(env):
    env.record("kernels", "1", env.library("kernels/libkernels.so", "sm_90"))
    env.wheel_library(
        "cusparselt",
        "libcusparseLt.so.0",
        source=made_up.section_source(".nv_fatbin", made_up.container("sm_90")),
    )
    add_module(
        env,
        links=["libkernels.so", "libcusparseLt.so.0"],
        folders=["kernels", "nvidia/cusparselt/lib"],
    )
    assert only_error(env.check())["files"] == ["kernels/libkernels.so"]
    assert outcome(env.check("--no-deps")) == "fails no-kernel-image"
    assert outcome(env.check("--driver", "520", gpu="H100")) == "fails driver-too-old"


def test_what_nothing_loads_is_no_error(env):
    weak = "__attribute__((weak)) " + calls_source("may_stay_null")
    assert env.load(add_module(env, "sm_80", source=weak)) == ""
    env.library("demo/plugins/bootstrap_mpi.so", links=["libmpi.so.999", "libcudart.so.12"])
    env.library("demo/libunused.so", "sm_35")
    env.library("demo/_audio.abi3.so", links=["libsox.so.999"])
    env.library("demo/_hopper.abi3.so", "sm_90a")
    assert outcome(env.check()) == "runs"
    env.text("demo/ops.py", "lib = ctypes.CDLL(here / 'libunused.so')")
    assert ("no-kernel-image", "warning") in [
        (finding["rule"], finding["severity"]) for finding in env.check()["findings"]
    ]
    add_module(env, "sm_80", init="from . import ops")
    assert outcome(env.check()) == "fails no-kernel-image"


def test_variants_opened_with_ctypes(env):
    for label, major in (("118", "11.0"), ("129", "12"), ("140", "14")):
        env.library(
            f"bits/libbits_cuda{label}.so",
            "sm_80",
            links=[f"libcudart.so.{major}"],
            flags=runpath(RUNTIME),
        )
    env.library("bits/libbits_cpu.so")
    assert (env.check()["findings"], verdicts(env.check())) == ([], {"bits": "runs"})
    assert outcome(env.check(gpu="T4")) == "fails no-kernel-image"


def test_vendor_libraries_that_nothing_uses_do_not_count(env):
    env.wheel_library(
        "cublas",
        "libcublas.so.12",
        source=made_up.section_source(".nv_fatbin", made_up.container("sm_80")),
    )
    env.library(
        "video/libcodec.so", source='const char *name = "libcuda.so.1";' + calls_source("dlopen")
    )
    assert outcome(env.check()) == "cpu-only no-gpu-code"
    assert outcome(env.check(path=env.site / "nvidia" / "cublas")) == "runs"
    env.library("bindings/_runtime.abi3.so", source=made_up.runtime_source(12040))
    assert verdicts(env.check()) == {"bindings": "runs"}


@pytest.mark.parametrize("marker", ["conda", "pixi"])
def test_conda_programs_and_their_fix(tmp_path, marker):
    env = Environment(tmp_path / "prefix", settings=None)
    made_up.write(env.prefix / "conda-meta" / ("pixi" if marker == "pixi" else "history"), "")
    library = made_up.library(
        env.prefix / "lib" / "libsolver.so", "sm_80", links=["libcublas.so.12"]
    )
    options = [
        "-Wl,--no-as-needed,--unresolved-symbols=ignore-all",
        library,
        *rpath("$ORIGIN/../lib"),
    ]
    env.conda_record(
        "solver",
        "3.1",
        made_up.compile_c(env.prefix / "bin" / "solve", "int main(void) {}", *options),
    )
    env.conda_record("libsolver", "3.1", library)
    result = env.check()
    assert (verdicts(result), only_error(result)["package"]) == ({"solver": "fails"}, "libsolver")
    assert (
        only_error(result)["fix"]
        == {"conda": "conda install -c conda-forge", "pixi": "pixi add"}[marker]
        + " libcublas cuda-version=12"
    )


@pytest.mark.parametrize("style", ["path", "finder"])
def test_editable_install(env, tmp_path, style):
    source = tmp_path / "checkout"
    made_up.library(source / "mine" / "_C.abi3.so", "sm_90")
    made_up.library(source / "build" / "_C.abi3.so", "sm_35")
    made_up.write(source / "mine" / "__init__.py", "")
    env.text(
        "__editable___mine_finder.py",
        f"import sys\nMAPPING: dict[str, str] = {{'mine': '{source}/mine'}}\n",
    )
    line = (
        str(source)
        if style == "path"
        else "import __editable___mine_finder; __editable___mine_finder.install()"
    )
    env.record("My-Project", "0.1", env.text("__editable__.mine.pth", line + "\r\n"))
    assert verdicts(env.check(gpu="H100")) == {"My-Project": "runs"}


def test_clutter_is_reported_and_the_scan_goes_on(env):
    add_module(env, "sm_80")
    (env.site / "demo" / "libdangling.so").symlink_to("nowhere")
    (env.site / "demo" / "libloop.so").symlink_to("libloop.so")
    (env.site / "loop").symlink_to("loop")
    (env.site / "demo" / "up").symlink_to("..")
    os.mkfifo(env.site / "demo" / "libpipe.so")
    env.text("demo-1.0.dist-info/RECORD", b"\xff\xfe not a row\n")
    os.mkfifo(env.record("piped", "1").with_name("METADATA.tmp"))
    (env.site / "piped-1.dist-info" / "METADATA.tmp").rename(
        env.site / "piped-1.dist-info" / "RECORD"
    )
    result = env.check()
    assert (outcome(result), verdicts(result)) == ("runs", {"demo": "runs"})
    assert {finding["file"] for finding in result["findings"]} == {
        "demo/libdangling.so",
        "demo/libloop.so",
        "demo/libpipe.so",
        "demo-1.0.dist-info/RECORD",
        "piped-1.dist-info/RECORD",
    }


def test_a_waiver_for_one_package_leaves_the_other(env):
    for name in ("first", "second"):
        add_module(env, links=["libcudart.so.11.0"], name=name)
    assert sorted(only_error(env.check())["files"]) == ["first/_C.abi3.so", "second/_C.abi3.so"]
    for waived, other in (("first", "second"), ("second", "first")):
        result = env.check("--ignore", f"library-missing:{waived}")
        assert (only_error(result)["package"], verdicts(result)) == (
            other,
            {waived: "runs", other: "fails"},
        )


def test_only_modules_for_this_python_count(env):
    def module(tag, source=""):
        name = f"multi/_C.cpython-{tag}-x86_64-linux-gnu.so"
        return env.library(name, "sm_80", source=source)

    module("313", calls_source("PyThreadState_GetUnchecked"))
    assert "_C.cpython-312-x86_64-linux-gnu.so is absent" in only_error(env.check())["message"]
    module("312")
    assert env.check()["findings"] == []


@pytest.mark.parametrize(
    "source",
    [made_up.runtime_source(13000), 'const char *name = "libcuda.so.1";' + calls_source("dlopen")],
)
def test_gpu_use_that_only_a_modules_data_shows(env, source):
    add_module(env)
    env.library("bindings/runtime.so", source=source + defines("PyInit_runtime"))
    verdict = "fails" if "cudart" in source else "runs"
    assert verdicts(env.check("--driver", "570")) == {"bindings": verdict, "demo": "runs"}


def test_modules_that_are_only_tried_or_never_named(env):
    env.library("demo/libnew.so", links=["libcudart.so.13"])
    add_module(env, init="from . import _C\ntry:\n    from . import _mpi\nexcept ImportError: ...")
    env.library("demo/_mpi.abi3.so", links=["libcudart.so.12", "libmpi.so.999"])
    env.library("demo/_unused.abi3.so", links=["libnew.so"], flags=runpath("$ORIGIN"))
    env.library("~emo/_C.abi3.so", "sm_35")
    assert outcome(env.check("--driver", "570")) == "runs"
    env.library("demo/_util.abi3.so", links=["libabsent.so.1"])
    env.text("demo/core.py", "from . import _util")
    assert outcome(env.check()) == "runs"
    add_module(env, init="from . import core")
    assert outcome(env.check()) == "fails library-missing"


def test_module_that_is_cut_short_or_gone(env):
    module = add_module(env, "sm_80", init="from . import _more")
    other = env.library("demo/_more.abi3.so")
    env.record("demo", "1.0", module, other)
    other.unlink()
    assert "_more.abi3.so is gone from its package" in only_error(env.check())["message"]
    env.record("demo", "1.0", module, env.text("demo/__init__.py", "from . import _C"))
    module.write_bytes(module.read_bytes()[:3000])
    assert outcome(env.check()) == "fails file-damaged"


def test_program_inside_a_package(env):
    source = "int main(void) {}" + made_up.section_source(".nv_fatbin", made_up.container("sm_80"))
    env.record("server", "1", made_up.compile_c(env.site / "server" / "bin" / "serve", source))
    assert [verdicts(env.check(gpu=gpu)) for gpu in ("A100", "H100")] == [
        {"server": "runs"},
        {"server": "fails"},
    ]


def test_no_deps_leaves_out_other_packages_vendor_libraries(env):
    source = made_up.section_source(".nv_fatbin", made_up.container("sm_90"))
    env.wheel_library("cublas", "libcublas.so.12", source=source)
    add_module(env, links=["libcublas.so.12"], folders=["nvidia/cublas/lib"])
    assert (outcome(env.check()), outcome(env.check("--no-deps"))) == (
        "fails no-kernel-image",
        "runs",
    )


def test_a_shared_cause_names_every_package(env):
    add_module(env, "sm_80", source="char larger[65536] = {1};")
    add_module(env, "sm_80", name="other")
    (result,) = document("check", env.prefix, "--gpu", "A100", "--driver", "470")["results"]
    finding = only_error(result)
    assert finding["package"] == "demo"
    (others,) = [item["text"] for item in finding["evidence"] if item["label"] == "also in"]
    assert "other" in others.split(", ") and "demo" not in others
