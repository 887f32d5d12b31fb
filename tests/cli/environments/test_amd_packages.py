"""ROCm software in environments, wheels and images; `find` and `stamp`."""

import zipfile

import pytest

import made_up
import made_up_amd as amd
import made_up_archives as archives
import made_up_installs
from command import check, document, errors, outcome, run
from made_up import calls_source, write
from made_up_environment import Environment, rpath
from stamps import facts

MODULE = "cpython-312-x86_64-linux-gnu.so"
BOTH = "gfx942 gfx1100"


def add_rocm_torch(env):
    lib = env.site / "torch/lib"
    needs = ["libamdhip64.so", "librocblas.so.4", "libhipblaslt.so"]
    files = [
        env.text("torch/version.py", "cuda: Optional[str] = None\nhip = '6.4.43482-0f2d60242'\n"),
        made_up.library(lib / "libamdhip64.so"),
        amd.rocblas(lib, BOTH, "TensileLibrary_lazy_gfx942.dat", "TensileLibrary_lazy_gfx1100.dat"),
        amd.library(lib / "libhipblaslt.so", "gfx942"),
        write(lib / "hipblaslt/library/Kernels.so-000-gfx942.hsaco", amd.code_object("gfx942")),
        write(lib / "hipblaslt/library/extop.co", amd.code_object("gfx90a")),
        amd.library(lib / "libtorch_hip.so", BOTH, links=needs, flags=rpath("$ORIGIN")),
        env.library(f"torch/_C.{MODULE}", links=["libtorch_hip.so"], flags=rpath("$ORIGIN/lib")),
    ]
    env.record("torch", "2.8.0+rocm6.4", *files)


def add_module(env, package, *items, source="", **options):
    source += made_up.getter_source("PyInit__C", 0)
    path = env.library(f"{package.replace('-', '_')}/_C.{MODULE}", *items, source=source, **options)
    env.record(package, "1.0", path)


@pytest.fixture
def env(tmp_path):
    environment = Environment(tmp_path / "venv")
    add_rocm_torch(environment)
    return environment


def verdicts(result):
    return {package["name"]: package["verdict"] for package in result["packages"]}


def test_rocm_torch(env):
    assert env.check(gpu="RX 7900 XTX")["findings"] == []
    assert outcome(env.check(gpu="gfx1030")) == "fails no-kernel-image"
    (finding,) = errors(env.check(gpu="A100"))
    assert "torch 2.8.0+rocm6.4 is built for ROCm" in finding["message"]
    assert "a GPU build, for ROCm 6.4" in run("inspect", env.prefix).stdout
    elsewhere = write(env.prefix / "other/TensileLibrary_lazy_gfx942.dat", "").parent
    result = env.check(gpu="gfx1100", env={"ROCBLAS_TENSILE_LIBPATH": str(elsewhere)})
    assert outcome(result) == "fails library-dropped-gpu"
    (env.site / "torch/lib/libamdhip64.so").unlink()
    assert outcome(env.check(gpu="gfx1100")) == "fails library-missing"


def test_leftovers_of_cuda_are_no_alarm_but_a_cuda_extension_is(env):
    env.wheel_library("cublas", "libcublas.so.12")
    opens_cuda = 'const char *name = "libcuda.so.1";' + calls_source("dlopen")
    add_module(env, "cuda-bindings", links=["libcudart.so.12"])
    add_module(env, "triton", source=opens_cuda)
    result = env.check(gpu="MI300X")
    assert (outcome(result), verdicts(result)) == ("runs", {"torch": "runs"})
    assert {finding["severity"] for finding in result["findings"]} == {"note"}
    add_module(env, "flash-attn", "sm_80", links=["libcudart.so.12"])
    result = env.check(gpu="MI300X")
    assert outcome(result) == "fails no-kernel-image"
    assert verdicts(result) == {"torch": "runs", "flash-attn": "fails"}


def test_a_wheel_bundles_libraries_for_fewer_gpus(env, tmp_path):
    members = {f"torch/{k}": v for k, v in archives.files_of(env.site / "torch").items()}
    wheel = archives.wheel(tmp_path, "torch", members)
    assert check(wheel, "gfx1100")["findings"] == []
    assert outcome(check(wheel, "gfx1030")) == "fails no-kernel-image"
    assert outcome(check(wheel, "A100")) == "fails no-kernel-image"
    assert document("show", wheel)["build"]["targets"] == BOTH.split()
    assert outcome(check(env.site / "torch/lib/libhipblaslt.so", "gfx1100")).startswith("fails")


@pytest.mark.parametrize(
    "names",
    [("libbnb_cuda128.so", "libbnb_rocm64.so"), ("libggml-cuda.so", "rocm/libggml-hip.so")],
)
def test_builds_for_both_vendors(tmp_path, names):
    made_up.library(tmp_path / names[0], "sm_80")
    amd.library(tmp_path / names[1], "gfx942")
    assert [outcome(check(tmp_path, gpu)) for gpu in ("A100", "MI300X")] == ["runs", "runs"]
    for gpu, name in zip(("T4", "gfx1100"), names):
        assert [finding["file"] for finding in errors(check(tmp_path, gpu))] == [name]
    gpus = document("inspect", tmp_path)["gpus"]
    assert [g["arch"] for g in gpus if g["verdict"] == "runs" and g["arch"] != "sm_87"] == [
        "sm_80",
        "sm_86",
        "sm_89",
        "gfx942",
    ]


def test_a_file_for_each_processor(tmp_path):
    for target in ("gfx90a:xnack+", "gfx90a:xnack-", "gfx942"):
        write(tmp_path / f"k_{target.replace(':', '-')}.co", amd.code_object(target))
    found = [check(tmp_path, gpu)["verdict"] for gpu in ("MI210", "gfx90a:xnack+", "gfx1100")]
    assert found == ["runs", "runs", "fails"]


@pytest.mark.parametrize(
    ("gpu", "override", "expected"),
    [
        ("gfx1031", None, "fails no-kernel-image"),
        ("gfx1031", "10.3.0", "runs"),
        ("gfx1010", "10.3.0", "unknown"),
        ("gfx1030", "11.0.0", "fails no-kernel-image"),
    ],
)
def test_an_images_override(tmp_path, gpu, override, expected):
    files = {
        "app/k.hipfb": amd.bundle("gfx1030"),
        "opt/rocm-6.4.0/bin/sample.hipfb": amd.bundle("gfx942"),
    }
    settings = {"NVIDIA_REQUIRE_CUDA": "cuda>=99.0"}
    settings.update({"HSA_OVERRIDE_GFX_VERSION": override} if override else {})
    result = check(archives.docker_archive(tmp_path / "image.tar", [files], settings), gpu)
    assert outcome(result) == expected
    risks = [f for f in result["findings"] if f["message"].startswith("HSA_OVERRIDE")]
    assert [f["severity"] for f in risks] == ["warning"] * bool(override)
    if gpu == "gfx1030":
        assert errors(result)[0]["fix"].startswith("unset HSA_OVERRIDE_GFX_VERSION")


def rocms(root, *arguments, **env):
    found = document("find", "--root", root, *arguments, env=env)["components"]
    return [(c["name"], c["version"], c["prefix"], c["include_dir"]) for c in found]


def test_find(tmp_path):
    assert run("find", "rocm", "--root", tmp_path).returncode == 1
    for prefix, hip in (("opt/rocm-6.2.4", "6.2.60204"), ("opt/rocm-6.4.1", "6.4.60401")):
        made_up_installs.shared(tmp_path / prefix / "lib", "libamdhip64.so.6", hip)
    write(tmp_path / "opt/rocm-6.2.4/.info/version", "6.2.4-139\n")
    write(tmp_path / "opt/rocm-6.2.4/include/hip/hip_runtime_api.h", "")
    (tmp_path / "opt/rocm").symlink_to("rocm-6.2.4")
    linked = ("rocm", "6.2.4", "/opt/rocm-6.2.4", "/opt/rocm-6.2.4/include")
    other = ("rocm", "6.4", "/opt/rocm-6.4.1", None)
    assert rocms(tmp_path) == [linked, other]
    assert rocms(tmp_path, "rocm", ROCM_PATH="/opt/rocm-6.4.1") == [other, linked]
    shell = run("find", "rocm>=6.3", "--root", tmp_path, "--format", "shell").stdout
    assert "export ROCM_PATH=/opt/rocm-6.4.1\n" in shell


@pytest.mark.parametrize(
    "text",
    [
        "gfx90a:xnack-;gfx1100;gfx12-generic",
        "GFX1100, gfx12-generic gfx90a:XNACK-",
        "--offload-arch=gfx90a:xnack- --offload-arch=gfx1100,gfx12-generic",
    ],
)
def test_stamp_takes_gfx_targets(tmp_path, text):
    build = facts(tmp_path, "--with=none", "--archs", text)["build"]
    assert build["targets"] == ["gfx90a:xnack-", "gfx1100", "gfx12-generic"]
    assert (build["extra"], build["min_driver"]) == ({"is_rocm_build": "True"}, None)


def test_stamp_and_verify(tmp_path):
    library, out = amd.FIXTURES / "libkernels.so", tmp_path / "build_info.py"
    options = ("--from", library, "--source", tmp_path, "--set", "rocm=6.4.1")
    build = document("stamp", "--format", "tensorflow", "-o", out, *options)["build"]
    assert build["targets"] == ["gfx90a:xnack-", "gfx942", "gfx1100"]
    assert (build["cuda"], build["components"]) == (None, {"rocm": "6.4.1"})
    module = {}
    exec(out.read_text(), module)
    assert [module["build_info"][f"is_{name}_build"] for name in ("rocm", "cuda")] == [True, False]
    assert "cuda_compute_capabilities" not in module["build_info"]
    shown = document("show", out, "--verify", "--from", library)
    assert (shown["build"], shown["differences"]) == (build, [])
    cuda = made_up.fatbin(tmp_path / "k.fatbin", "sm_80")
    differences = document("show", out, "--verify", "--from", cuda)["differences"]
    assert {d["fact"] for d in differences} == {"cuda", "targets", "is_rocm_build"}


def test_a_wheel_is_stamped_once(tmp_path):
    wheel = archives.wheel(tmp_path, "ops", {"ops/k.hipfb": amd.bundle("gfx942")})
    for version in ("6.3", "6.4.1"):
        document("stamp", "--wheel", wheel, "--source", tmp_path, "--set", f"rocm={version}")
    with zipfile.ZipFile(wheel) as archive:
        body = archive.read("ops-1.0.dist-info/METADATA").decode().partition("\n\n")[2]
    assert body == "ops 1.0 was built with AMD ROCm 6.4.\n"
    assert document("show", wheel, "--verify")["differences"] == []


@pytest.mark.parametrize(("version", "expected"), [("3.1.0", "runs"), ("2.3.1", "fails")])
def test_triton_has_both_backends_from_release_3(env, version, expected):
    opens_cuda = 'const char *name = "libcuda.so.1";' + calls_source("dlopen")
    source = opens_cuda + made_up.getter_source("PyInit_libtriton", 0)
    files = [
        env.library("triton/_C/libtriton.so", source=source),
        env.library(f"triton/backends/nvidia/_C.{MODULE}", "sm_80", links=["libcudart.so.12"]),
    ]
    env.record("triton", version, *files)
    assert env.check(gpu="MI300X")["verdict"] == expected


def test_a_package_that_preloads_from_the_sdk_wheels(tmp_path):
    env = Environment(tmp_path / "venv")
    env.record("rocm-sdk-core", "7.10.0", env.library("_rocm_sdk_core/lib/libamdhip64.so.7"))
    add_module(env, "ops", links=["libamdhip64.so.7"])
    assert outcome(env.check(gpu="MI300X")) == "fails library-missing"
    env.text("ops/__init__.py", "from . import _rocm_init\n_rocm_init.initialize()\n")
    call = "rocm_sdk.initialize_process(preload_shortnames=['amdhip64'])"
    env.text("ops/_rocm_init.py", f"def initialize():\n    {call}\n")
    assert outcome(env.check(gpu="MI300X")) == "runs"


def test_the_fix_for_a_missing_rocm_names_what_tells_its_releases_apart(tmp_path):
    env = Environment(tmp_path / "venv")
    add_module(env, "ops", links=["librccl.so.1", "libamdhip64.so.6"])
    (finding,) = errors(env.check(gpu="MI300X"))
    assert "libamdhip64.so.6" in finding["fix"]
