"""Made-up environments. Where ld.so can tell, the test asks it too."""

import os
import shutil
import subprocess

import pytest

import made_up
from command import document, errors, outcome, refusal, run
from made_up import calls_source, getter_source
from made_up_environment import Environment, defines, make_foreign, rpath, runpath

RUNTIME = "$ORIGIN/../nvidia/cuda_runtime/lib"


@pytest.fixture
def env(tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.wheel_library("cuda_runtime", "libcudart.so.12")
    return environment


def add_module(
    env, *items, links=(), folders=(), flags=(), source="", search=runpath, init="", name="demo"
):
    module = env.library(
        f"{name}/_C.abi3.so",
        *items,
        source=calls_source("PyModule_Create2") + source,
        links=["libcudart.so.12", *links],
        flags=[
            *search("$ORIGIN", RUNTIME, *(f"$ORIGIN/../{folder}" for folder in folders)),
            *flags,
        ],
    )
    env.record(name, "1.0", module, env.text(f"{name}/__init__.py", init))
    return module


def versioned(tmp_path, version, *symbols):
    script = made_up.write(tmp_path / f"{version}.map", f"{version} {{ global: *; }};")
    return {"source": defines(*symbols), "flags": [f"-Wl,--version-script={script}"]}


def only_error(result):
    (finding,) = errors(result)
    return finding


def verdicts(result):
    return {package["name"]: package["verdict"] for package in result["packages"]}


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


@pytest.mark.parametrize("search", [rpath, runpath])
def test_old_copy_on_the_library_path(env, tmp_path, search):
    new = env.wheel_library(
        "nvjitlink",
        "libnvJitLink.so.12",
        **versioned(tmp_path, "libnvJitLink.so.12", "link_12_4", "link_12_9", "log_12_9"),
    )
    old = made_up.library(
        tmp_path / "old sdk" / new.name, **versioned(tmp_path, "libnvJitLink.so.12", "link_12_4")
    )
    module = add_module(
        env,
        source=calls_source("link_12_9", "log_12_9"),
        flags=["-Wl,--no-as-needed", new],
        folders=["nvidia/nvjitlink/lib"],
        search=search,
    )
    variables = {"LD_LIBRARY_PATH": f"{old.parent}:/kept"}
    complaint, result = env.load(module, env=variables), env.check(env=variables)
    if search is rpath:
        assert (complaint, result["findings"]) == ("", [])
        return
    finding = only_error(result)
    assert "undefined symbol: l" in complaint
    assert (outcome(result), finding["file"]) == ("fails symbol-missing", str(old))
    assert f"LD_LIBRARY_PATH entry {old.parent}" in str(finding["evidence"])
    assert finding["fix"].endswith("export LD_LIBRARY_PATH=/kept")
    assert outcome(env.check("--no-deps", env=variables)) == "runs"


@pytest.mark.parametrize(
    ("installer", "fix"),
    [
        ("pip", "pip install nvidia-cudnn-cu12 nvidia-cufft-cu12"),
        ("uv", "uv pip install nvidia-cudnn-cu12 nvidia-cufft-cu12"),
    ],
)
def test_absent_libraries_are_one_finding(env, installer, fix):
    module = add_module(env, links=["libcudnn.so.9", "libcufft.so.11"])
    env.record("demo", "1.0", module, installer=installer)
    # Under a root of its own, so that this machine's toolkit cannot fill the gap.
    finding = only_error(env.check("--root", with_system(env.prefix.parent), path="/venv"))
    assert "libcudnn.so.9, libcufft.so.11, which are absent" in finding["message"]
    assert finding["fix"] == fix


def with_system(root):
    """Copies this machine's C library into a root."""
    listing = subprocess.check_output(["ldd", shutil.which("sh")], text=True)
    for path in (word for word in listing.split() if word.startswith("/")):
        made_up.write(root / "lib64" / os.path.basename(path), open(path, "rb").read())  # noqa: SIM115
    return root


def test_library_of_another_cuda_major(env):
    module = add_module(env, links=["libcudart.so.11.0"])
    assert "libcudart.so.11.0: cannot open shared object file" in env.load(module)
    finding = only_error(env.check())
    assert env.load(module) in finding["symptom"]
    assert "libcudart.so.12" in finding["fix"]
    assert "nvidia-cuda-runtime-cu11" in finding["fix"]


def test_library_that_its_package_has_lost(env):
    env.wheel_library("cufft", "libcufft.so.11").unlink()
    add_module(env, links=["libcufft.so.11"], folders=["nvidia/cufft/lib"])
    assert (
        only_error(env.check())["fix"]
        == "pip install --force-reinstall --no-deps nvidia-cufft-cu12==12.9"
    )


def test_present_but_out_of_reach(env):
    library = env.wheel_library("cufft", "libcufft.so.11")
    module = add_module(env, links=[library.name])
    finding = only_error(env.check())
    assert "not where the loader looks" in finding["message"]
    assert finding["fix"] == f"export LD_LIBRARY_PATH={library.parent}"
    assert env.load(module) != "" == env.load(module, env={"LD_LIBRARY_PATH": str(library.parent)})
    # That advice is withheld when the folder also holds a copy that would break something.
    env.library("nvidia/cufft/lib/libhelper.so")
    env.library("demo/libhelper.so", source=defines("helps"))
    add_module(env, links=[library.name, "libhelper.so"], source=calls_source("helps"))
    assert "undefined symbol" in env.load(module, env={"LD_LIBRARY_PATH": str(library.parent)})
    assert "export" not in only_error(env.check())["fix"]


def test_package_that_preloads_a_library(env):
    env.wheel_library("cufft", "libcufft.so.11")
    add_module(env, links=["libcufft.so.11"], init="ctypes.CDLL(find('libcufft.so.11'))")
    assert env.check()["findings"] == []


def test_module_that_counts_on_its_sibling(env):
    first = add_module(env)
    second = env.library("demo/_extra.abi3.so", links=["libcudart.so.12"])
    assert env.load(second) != "" == env.load(first, second)
    assert env.check()["findings"] == []


@pytest.mark.parametrize("same_size", [True, False])
def test_two_packages_own_one_file(env, same_size):
    name = "nvidia/nccl/lib/libnccl.so.2"
    new = env.library(name, source=defines("ncclCommShrink"))
    env.record("nvidia-nccl-cu11", "2.27.3", new)
    size = new.stat().st_size
    old = env.library(
        name, source=defines("ncclCommCreate") + ("" if same_size else "char pad[9999] = {1};")
    )
    assert (old.stat().st_size == size) == same_size
    env.record("nvidia-nccl-cu12", "2.26.5", old)
    add_module(
        env, links=[old.name], folders=["nvidia/nccl/lib"], source=calls_source("ncclCommShrink")
    )
    result = env.check()
    (finding,) = result["findings"]
    assert (outcome(result), finding["file"]) == ("fails package-overlap", name)
    assert "that of nvidia-nccl-cu12 2.26.5" in finding["message"]
    assert finding["fix"].endswith("--no-deps nvidia-nccl-cu11==2.27.3")
    add_module(env, links=[old.name], folders=["nvidia/nccl/lib"])
    assert [(f["rule"], f["severity"]) for f in env.check()["findings"]] == [
        ("package-overlap", "warning")
    ]


def test_interpreters_rpath_picks_an_old_library(tmp_path):
    base = Environment(tmp_path / "conda", settings=None, python_flags=rpath("$ORIGIN/../lib"))
    made_up.library(
        base.prefix / "lib" / "libcxx.so.6", **versioned(tmp_path, "CXX_3.4.28", "call")
    )
    env = Environment(tmp_path / "venv")
    env.python.unlink()
    env.python.symlink_to(base.python)
    env.wheel_library("cuda_runtime", "libcudart.so.12")
    new = made_up.library(
        tmp_path / "new" / "libcxx.so.6", **versioned(tmp_path, "CXX_3.4.30", "call")
    )
    module = add_module(env, source=calls_source("call"), flags=[new], search=rpath)
    assert "version `CXX_3.4.30' not found" in env.load(module)
    finding = only_error(env.check())
    assert (finding["rule"], "CXX_3.4.30" in finding["message"]) == ("symbol-version-missing", True)
    assert "RPATH of python" in str(finding["evidence"])


def test_damaged_dependency(env):
    add_module(env)
    runtime = env.site / "nvidia/cuda_runtime/lib/libcudart.so.12"
    runtime.write_bytes(runtime.read_bytes()[:2000])
    result = env.check()
    (finding,) = result["findings"]
    assert (outcome(result), finding["package"]) == (
        "fails file-damaged",
        "nvidia-cuda-runtime-cu12",
    )


def test_module_for_another_cpu(env):
    module = add_module(env)
    make_foreign(module)
    assert "cannot open shared object file" in env.load(module)
    assert (outcome(env.check()), only_error(env.check())["file"]) == (
        "fails wrong-cpu",
        "demo/_C.abi3.so",
    )


def test_stated_glibc_and_cpu(env):
    add_module(env, flags=["-Wl,-z,execstack"], source=calls_source("getrandom"))  # glibc 2.25
    assert outcome(env.check("--glibc", "2.40")) == "runs"
    for options in ((), ("--no-deps",)):
        for path in (env.prefix, env.site / "demo" / "_C.abi3.so"):
            assert (
                outcome(env.check("--glibc", "2.41", *options, path=path))
                == "fails executable-stack"
            )
    assert outcome(env.check("--glibc", "2.17")) == "fails symbol-version-missing"
    other = {"x86_64": "aarch64", "aarch64": "x86_64"}[os.uname().machine]
    assert outcome(env.check("--cpu", other, "--glibc", "2.40")) == "fails wrong-cpu"


def test_driver_libraries_come_with_the_machine_unless_a_stub_wins(env, tmp_path):
    stub = made_up.library(tmp_path / "stubs" / "libcuda.so.1", source=getter_source("cuInit", 34))
    add_module(env, links=[stub.name], source=calls_source("cuInit", "cuLaunchKernel"))
    assert env.check()["findings"] == []
    (finding,) = env.check(env={"LD_LIBRARY_PATH": str(stub.parent)})["findings"]
    assert (finding["rule"], finding["severity"], finding["file"]) == (
        "driver-stub",
        "warning",
        str(stub),
    )
    add_module(env, links=[stub.name], flags=runpath(stub.parent))
    assert outcome(env.check()) == "fails driver-stub"


def test_what_nothing_loads_is_no_error(env):
    weak = "__attribute__((weak)) " + calls_source("may_stay_null")
    assert env.load(add_module(env, "sm_80", source=weak)) == ""
    env.library("demo/plugins/bootstrap_mpi.so", links=["libmpi.so.999", "libcudart.so.12"])
    env.library("demo/libunused.so", "sm_35")
    env.library("demo/_audio.abi3.so", links=["libsox.so.999"])
    env.library("demo/_hopper.abi3.so", "sm_90a")
    assert outcome(env.check()) == "runs"
    env.text("demo/ops.py", "lib = ctypes.CDLL(here / 'libunused.so')")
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
        == {"conda": "conda install -c conda-forge libcublas", "pixi": "pixi add libcublas"}[marker]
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


def test_root_keeps_links_and_the_cache_inside_it(tmp_path):
    root = with_system(tmp_path / "image")
    env = Environment(root / "opt" / "venv")
    add_module(env, links=["libvia.so.1"])
    made_up.library(root / "opt" / "cuda-12" / "libcudart.so.12")
    made_up.library(root / "srv" / "libvia.so.1")
    (root / "opt" / "cuda").symlink_to("/opt/cuda-12")
    (root / "lib64" / "libvia.so.1").symlink_to("../../../../srv/libvia.so.1")
    made_up.write(root / "etc" / "ld.so.conf", "/opt/cuda\n")
    assert outcome(env.check("--root", root, path="/opt/venv")) == "fails library-missing"
    if subprocess.run(["/sbin/ldconfig", "-X", "-r", root], capture_output=True).returncode:
        pytest.skip("ldconfig cannot write a cache for another root here")
    for path in ("/opt/venv", env.prefix):
        assert env.check("--root", root, path=path)["findings"] == []
    (tree,) = document("inspect", "--tree", "--root", root, "/opt/venv")["tree"]
    found = {item["name"]: (item["path"], item["via"]) for item in tree["loads"]}
    assert found["libcudart.so.12"] == ("/opt/cuda/libcudart.so.12", "ld.so.cache")


def test_tree_says_why_each_copy_wins(env):
    add_module(env, links=["libgone.so.1"])
    text = run("inspect", "--tree", env.prefix).stdout
    winner = env.site / "nvidia/cuda_runtime/lib/libcudart.so.12"
    assert f"libcudart.so.12 => {winner} (RUNPATH of _C.abi3.so)" in text
    assert "libgone.so.1 => does not load" in text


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


def test_each_package_is_blamed_only_for_what_it_lacks(env):
    add_module(env, links=["libcudart.so.11.0"], name="first")
    add_module(env, links=["libcufft.so.10"], name="second")
    assert [finding["message"] for finding in errors(env.check())] == [
        "first 1.0 needs libcudart.so.11.0, which is absent",
        "second 1.0 needs libcufft.so.10, which is absent",
    ]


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
    assert outcome(env.check()) == "fails library-missing"


def test_module_that_counts_on_a_package_that_it_imports(env):
    first = add_module(env)
    second = env.library("later/_C.abi3.so", links=["libcudart.so.12"])
    assert verdicts(env.check())["later"] == "fails"
    env.text("later/ops.py", "from demo import thing")
    assert (env.load(first, second), env.check()["findings"]) == ("", [])


def test_module_that_is_cut_short_or_gone(env):
    module = add_module(env, "sm_80")
    other = env.library("demo/_more.abi3.so")
    env.record("demo", "1.0", module, other)
    other.unlink()
    assert "_more.abi3.so is gone from its package" in only_error(env.check())["message"]
    env.record("demo", "1.0", module)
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


def test_library_only_in_a_folder_for_newer_cpus(env):
    env.library("demo/glibc-hwcaps/x86-64-v2/libfast.so")
    add_module(env, links=["libfast.so"])
    assert env.check()["findings"] == []


def test_plug_in_takes_symbols_from_the_program_beside_it(tmp_path):
    made_up.library(tmp_path / "lib" / "plugin.so", "sm_80", source=calls_source("from_host"))
    assert document("check", tmp_path, "--gpu", "A100")["verdict"] == "fails"
    made_up.compile_c(
        tmp_path / "bin" / "host", "int main(void) {}" + defines("from_host"), "-rdynamic"
    )
    assert document("check", tmp_path, "--gpu", "A100")["verdict"] == "runs"
