"""What loads in made-up environments, and what does not. Where ld.so can tell, it is asked too."""

import os
import re
import shutil
import subprocess

import pytest

import made_up
from command import document, errors, outcome, run
from made_up import calls_source, getter_source
from made_up_environment import Environment, defines, make_foreign, rpath, runpath
from made_up_modules import add_module, only_error, verdicts, versioned, with_runtime


@pytest.fixture
def env(tmp_path):
    return with_runtime(tmp_path / "venv")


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
    folders = [
        f"/venv/lib/python3.12/site-packages/nvidia/{part}/lib" for part in ("cudnn", "cufft")
    ]
    assert without_releases(finding["fix"]).startswith(
        f"{fix} && export LD_LIBRARY_PATH={':'.join(folders)}$"
    )
    add_module(env, links=["libcufft.so.11"], folders=["nvidia/cufft/lib"])
    finding = only_error(env.check("--root", env.prefix.parent, path="/venv"))
    command, remark = without_releases(finding["fix"]).split("  # ")
    assert command == "pip install nvidia-cufft-cu12"
    assert re.match("it leaves this: cuFFT .* needs libdl", remark)  # the root has only libc


def without_releases(fix):
    """A plan names the releases whose facts it was judged on."""
    return re.sub(r"==[\d.]+", "", fix)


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
    assert "libcudart.so.12" in str(finding["evidence"])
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


def test_each_package_is_blamed_only_for_what_it_lacks(env):
    add_module(env, links=["libcudart.so.11.0"], name="first")
    add_module(env, links=["libcufft.so.10"], name="second")
    assert [finding["message"] for finding in errors(env.check())] == [
        "first 1.0 needs libcudart.so.11.0, which is absent",
        "second 1.0 needs libcufft.so.10, which is absent",
    ]


def test_module_that_counts_on_a_package_that_it_imports(env):
    first = add_module(env)
    second = env.library("later/_C.abi3.so", links=["libcudart.so.12"])
    assert verdicts(env.check())["later"] == "fails"
    env.text("later/ops.py", "from demo import _C")
    assert (env.load(first, second), env.check()["findings"]) == ("", [])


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


def test_package_that_preloads_what_it_requires_by_names_that_it_computes(env):
    """As faiss-gpu-cu12 does."""
    cublas = env.wheel_library("cublas", "libcublas.so.12")
    module = add_module(env, links=[cublas.name], init="ctypes.CDLL(path_of(listed))")
    assert env.load(module) and not env.load(f"+{cublas}", module)
    assert outcome(env.check()) == "fails library-missing"
    env.record("demo", "1.0", module, requires=["nvidia-cublas-cu12"])
    assert outcome(env.check()) == "runs"


def test_library_that_ctranslate2_opens_at_its_first_use(env):
    opens = 'void *dlopen(); void *use(void) { return dlopen("libcublas.so.12", 2); }'
    env.library("demo/libctranslate2-e65c96ad.so.4", "sm_80", source=opens)
    add_module(env, links=["libctranslate2-e65c96ad.so.4"])
    assert without_releases(only_error(env.check())["fix"]).startswith(
        "pip install nvidia-cublas-cu12 && export"
    )
    folder = env.wheel_library("cublas", "libcublas.so.12").parent
    result = env.check()
    assert outcome(result) == "runs"
    assert [(f["severity"], f["fix"]) for f in result["findings"]] == [
        ("warning", f"export LD_LIBRARY_PATH={folder}")
    ]
    assert env.check(env={"LD_LIBRARY_PATH": str(folder)})["findings"] == []
