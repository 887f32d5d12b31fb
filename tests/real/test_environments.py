"""Real environments, healthy and broken on purpose. The real import is the oracle."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import made_up
from command import document, errors, outcome
from made_up import calls_source
from made_up_environment import Environment, make_foreign, rpath, runpath
from packages import CACHE, discard, fetch

MODULE = """
extern void *PyModule_New(const char *), *PyModuleDef_Init(void *);
static struct { long base[5]; const char *name; long rest[7]; } definition = {{1}, "_C"};
void *PyInit__C(void) { return PyModuleDef_Init(&definition); }
"""


class RealEnvironment(Environment):
    def __init__(self, prefix):
        self.prefix, self.python = prefix, prefix / "bin" / "python"
        self.site = next(prefix.glob("lib/python3*/site-packages")).resolve()

    def run(self, code, env=None):
        """What the real Python prints, with its exit status if that is not 0."""
        process = subprocess.run(
            [self.python, "-c", code], capture_output=True, text=True, env=env or {}
        )
        return process.stdout + (
            f"{process.stderr} status {process.returncode}" if process.returncode else ""
        )

    def take(self, distribution, version, part, *sources):
        """Installs real libraries as NVIDIA's wheels do: under their sonames, with a RECORD."""
        files = [
            link(source, self.site / "nvidia" / part / "lib" / source.name) for source in sources
        ]
        self.record(distribution, version, *files)
        return files[0]

    def module(self, *libraries, source="", init="from . import _C", search=runpath, **options):
        folders = [f"$ORIGIN/../{os.path.relpath(path.parent, self.site)}" for path in libraries]
        flags = [
            *libraries,
            *(search("$ORIGIN", *folders) if search else []),
            *options.pop("flags", []),
        ]
        module = self.library("demo/_C.abi3.so", source=MODULE + source, flags=flags, **options)
        self.record("demo", "1.0", module, self.text("demo/__init__.py", init))
        return module


def link(source, path):
    """A hard link, so it must be replaced and never written to."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    os.link(source.resolve(), path)
    return path


def real(package, name):
    return fetch(package) / "lib" / name


@pytest.fixture
def scratch():
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:  # on the cache's disk, for hard links
        yield Path(folder)


def new_venv(folder, python=sys.executable):
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    env = RealEnvironment(folder)
    env.runtime = env.take(
        "nvidia-cuda-runtime-cu12", "12.9.79", "cuda_runtime", real("cuda-12.9", "libcudart.so.12")
    )
    return env


@pytest.fixture
def venv(scratch):
    return new_venv(scratch / "venv")


def copy_of(name, scratch):
    subprocess.run(["cp", "-al", fetch(name), scratch / "env"], check=True)
    return RealEnvironment(scratch / "env")


@pytest.fixture
def torch(scratch):
    return copy_of("torch-environment", scratch)


def remove(env, glob):
    paths = [*env.prefix.glob(f"lib/{glob}"), *env.prefix.glob(f"targets/*/lib/{glob}")]
    assert paths
    for path in paths:
        path.unlink()


def force_in(env, package, glob):
    remove(env, glob)
    for path in fetch(package).glob(f"lib/{glob}"):
        link(path, env.prefix / "lib" / path.name)


def assert_healthy(env, code, variables=None):
    assert env.run(code, variables) == ""
    assert outcome(env.check(env=variables)) == "runs"


def assert_broken(result, expected, name):
    assert outcome(result) == expected
    (finding,) = errors(result)
    assert name in str(finding)
    return finding


def test_torch(torch):
    assert_healthy(torch, "import torch")


def test_torch_without_cufft(torch):
    remove(torch, "libcufft.so*")
    assert "libcufft.so.11: cannot open shared object file" in torch.run("import torch")
    assert_broken(torch.check(), "fails library-missing", "libcufft.so.11")


def test_torch_with_an_old_nccl(torch):
    force_in(torch, "cuda-12.9", "libnccl.so*")
    assert "undefined symbol: nccl" in torch.run("import torch")
    assert_broken(torch.check(), "fails symbol-missing", "NCCL 2.26.5")


def test_torch_with_an_old_cudnn(torch):
    force_in(torch, "cudnn-9.8", "libcudnn*.so*")
    assert "found runtime version (9, 8, 0)" in torch.run(
        "import torch; torch.backends.cudnn.version()"
    )
    assert_broken(torch.check(), "partial cudnn-too-old", "9.8.0")


def test_extension_with_the_old_cxx_abi(torch):
    symbol = "_ZN3c105ErrorC1ENS_14SourceLocationESs"
    torch.module(
        source=calls_source(symbol), links=["libc10.so"], init="import torch\nfrom . import _C"
    )
    assert f"undefined symbol: {symbol}" in torch.run("import demo")
    assert (
        "old C++ ABI"
        in assert_broken(torch.check(), "fails symbol-missing", "demo/_C.abi3.so")["fix"]
    )


def test_extension_with_no_search_path_after_an_old_torch(scratch):
    env = copy_of("old-torch-environment", scratch)
    discard("old-torch-environment")
    env.module(links=["libc10.so"], init="import torch\nfrom . import _C", search=None)
    assert "libc10.so: cannot open" in env.run(
        f"import ctypes; ctypes.CDLL('{env.site}/demo/_C.abi3.so')"
    )
    assert_healthy(env, "import demo")


def test_tensorflow_with_and_without_cusolver(scratch):
    env = copy_of("tensorflow-environment", scratch)
    discard("tensorflow-environment")
    opens_all = (
        "import ctypes, tensorflow as tf\n"
        "library = ctypes.CDLL(tf.sysconfig.get_lib() + '/libtensorflow_framework.so.2')\n"
        "status = ctypes.c_size_t()\n"  # the function returns a status, which is 0 when all is well
        "library._ZN3tsl8internal9DsoLoader22TryDlopenCUDALibrariesEv(ctypes.byref(status))\n"
        "assert status.value == 0"
    )
    assert_healthy(env, opens_all)
    remove(env, "libcusolver.so*")
    assert env.run("import tensorflow") == ""
    assert "AssertionError" in env.run(opens_all)
    assert_broken(env.check(), "fails library-missing", "libcusolver.so.11")


@pytest.mark.parametrize("search", [rpath, runpath])
def test_old_nvjitlink_on_the_library_path(venv, scratch, search):
    sparse = venv.take(
        "nvidia-cusparse-cu12", "12.5.10", "cusparse", real("cuda-12.9", "libcusparse.so.12")
    )
    linker = venv.take(
        "nvidia-nvjitlink-cu12", "12.9", "nvjitlink", real("cuda-12.9", "libnvJitLink.so.12")
    )
    old = link(real("nvjitlink-12.4", linker.name), scratch / "old" / linker.name)
    venv.module(venv.runtime, sparse, linker, search=search)
    variables = {"LD_LIBRARY_PATH": str(old.parent)}
    if search is rpath:
        assert_healthy(venv, "import demo", variables)
        return
    assert "undefined symbol: __nvJitLink" in venv.run("import demo", variables)
    assert assert_broken(venv.check(env=variables), "fails symbol-missing", str(old))[
        "fix"
    ].endswith("unset LD_LIBRARY_PATH")
    assert_healthy(venv, "import demo")


def test_plug_in_and_weak_symbol(venv):
    venv.module(venv.runtime, source="__attribute__((weak)) " + calls_source("absent"))
    venv.library("demo/plugins/bootstrap_mpi.so", links=["libmpi.so.999"])
    assert_healthy(venv, "import demo")


def test_variants_opened_with_ctypes(venv):
    for label, major in (("118", "11.0"), ("129", "12"), ("130", "13")):
        venv.library(
            f"demo/libX_cuda{label}.so",
            links=[f"libcudart.so.{major}"],
            flags=runpath("$ORIGIN/../nvidia/cuda_runtime/lib"),
        )
    venv.text("demo/__init__.py", "import ctypes; ctypes.CDLL(f'{__path__[0]}/libX_cuda{129}.so')")
    assert_healthy(venv, "import demo")


def test_extension_for_cuda_11(venv):
    venv.module(links=["libcudart.so.11.0"])
    assert "libcudart.so.11.0: cannot open shared object file" in venv.run("import demo")
    assert_broken(venv.check(), "fails library-missing", "libcudart.so.11.0")


def test_one_nccl_installed_over_another(venv):
    nccl = venv.take("nvidia-nccl-cu11", "2.27.3", "nccl", real("cuda-11.8", "libnccl.so.2"))
    venv.module(venv.runtime, nccl, source=calls_source("ncclCommShrink"))
    venv.take("nvidia-nccl-cu12", "2.26.5", "nccl", real("cuda-12.9", "libnccl.so.2"))
    assert "undefined symbol: ncclCommShrink" in venv.run("import demo")
    assert_broken(venv.check(), "fails package-overlap", "libnccl.so.2")


def test_condas_old_libstdcxx(scratch):
    env = new_venv(scratch / "venv", fetch("old-libstdcxx-environment") / "bin" / "python")
    wait = "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"  # new in GCC 12's libstdc++
    env.module(env.runtime, source=calls_source(wait), flags=["-lstdc++"], search=rpath)
    assert "version `GLIBCXX_3.4.30' not found" in env.run("import demo")
    assert_broken(env.check(), "fails symbol-version-missing", "GLIBCXX_3.4.30")


def cudnn_files(package, major):
    return sorted(fetch(package).glob(f"lib/libcudnn*.so.{major}"))


def test_bundled_cudnn_8_without_its_parts(venv):
    front, *parts = cudnn_files("cuda-11.8", 8)
    venv.take("nvidia-cudnn-cu11", "8.9.7", "cudnn", *parts)
    bundled = venv.site / "demo.libs" / "libcudnn-463fd6d5.so.8.9.7"
    made_up.write(bundled, front.read_bytes())
    subprocess.run(["patchelf", "--set-soname", bundled.name, bundled], check=True)
    venv.module(venv.runtime, bundled)
    create = "import demo, ctypes as c; c.CDLL(demo._C.__file__).cudnnCreate(c.byref(c.c_void_p()))"
    assert "Could not load library libcudnn_ops_infer.so.8" in venv.run(create)
    assert_broken(venv.check(), "partial library-missing", "libcudnn_ops_infer.so.8")


def test_cudnn_9_with_one_older_part(venv, scratch):
    venv.module(
        venv.runtime,
        venv.take("nvidia-cudnn-cu12", "9.10.2", "cudnn", *cudnn_files("cuda-12.9", 9)),
    )
    odd = link(real("cudnn-9.8", "libcudnn_cnn.so.9"), scratch / "old" / "libcudnn_cnn.so.9")
    code = (
        "import demo, ctypes; cudnn = ctypes.CDLL(demo._C.__file__)\n"
        "cudnn.cudnnGetVersion(), cudnn.cudnnOpsVersionCheck()\n"
        "assert cudnn.cudnnCnnVersionCheck() == {}"
    )
    variables = {"LD_LIBRARY_PATH": str(odd.parent)}
    assert_healthy(venv, code.format(0))
    assert venv.run(code.format(1002), variables) == ""
    assert_broken(venv.check(env=variables), "partial cudnn-mixed", str(odd))


def test_stub_on_the_library_path_of_this_machine(venv, scratch):
    (source,) = fetch("stub-12.9").glob("targets/*/lib/stubs/libcuda.so")
    stub = link(source, scratch / "stubs" / "libcuda.so.1")
    venv.module(venv.runtime, links=[stub.name])
    variables = {"LD_LIBRARY_PATH": str(stub.parent)}
    assert (
        venv.run("import demo, ctypes; print(ctypes.CDLL(demo._C.__file__).cuInit(0))", variables)
        == "34\n"
    )
    (result,) = document("check", venv.prefix, env=variables)["results"]
    assert_broken(result, "fails driver-stub", str(stub))
    assert [finding["rule"] for finding in venv.check(env=variables)["findings"]] == ["driver-stub"]


def test_runtime_cut_in_half(venv):
    venv.module(venv.runtime)
    data = venv.runtime.read_bytes()
    venv.runtime.unlink()
    venv.runtime.write_bytes(data[: len(data) // 2])
    assert "status -7" in venv.run("import demo")  # SIGBUS
    assert_broken(venv.check(), "fails file-damaged", "libcudart.so.12")


def test_extension_for_another_cpu(venv):
    make_foreign(venv.module(venv.runtime))
    assert "_C.abi3.so: cannot open shared object file" in venv.run("import demo")
    assert_broken(venv.check(), "fails wrong-cpu", "_C.abi3.so")


def opens(pattern, first="pass"):
    """Code that loads a plug-in, as its package would at the first use of a GPU."""
    path = f"glob.glob(sysconfig.get_path('purelib') + '/{pattern}')[0]"
    return f"import ctypes, glob, sysconfig; {first}; ctypes.CDLL({path}, ctypes.RTLD_GLOBAL)"


PROVIDERS = "onnxruntime/capi/libonnxruntime_providers"
# What to install, code that loads all that it needs short of a GPU, and a library to take away.
FRESH = {
    "torch": ("torch", "import torch", "libcusparseLt.so"),
    "tensorflow": (
        "tensorflow[and-cuda]",
        "import ctypes, tensorflow as tf\n"
        "library = ctypes.CDLL(tf.sysconfig.get_lib() + '/libtensorflow_framework.so.2')\n"
        "assert library.cusolverGetProperty(0, ctypes.byref(ctypes.c_int())) == 0",
        "libcusolver.so",
    ),
    "jax": (
        "jax[cuda12]",
        "import jax, jax_plugins.xla_cuda12; from jax_cuda12_plugin import _versions as v\n"
        "v.cusparse_get_version(), v.cusolver_get_version(), v.cufft_get_version()",
        "libcufft.so",
    ),
    "onnxruntime": (
        "onnxruntime-gpu[cuda,cudnn]",
        opens(
            f"{PROVIDERS}_cuda.so",
            opens(f"{PROVIDERS}_shared.so", "import onnxruntime as o; o.preload_dlls()"),
        ),
        None,
    ),
    "faiss": ("faiss-gpu-cu12", "import faiss", "libcublas.so"),
    "cupy": ("cupy-cuda12x[ctk]", "from cupy.cuda import cufft", None),
}


@pytest.mark.parametrize("name", FRESH)
def test_fresh_pip_install(scratch, name):
    requirement, code, victim = FRESH[name]
    subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
    env = RealEnvironment(scratch / "venv")
    subprocess.run(
        [env.python, "-m", "pip", "install", "-q", "--no-cache-dir", "--no-compile", requirement],
        check=True,
    )
    # onnxruntime's provider links libcuda, so the real loader needs one.
    variables = (
        {"LD_LIBRARY_PATH": str(fetch("compat-13.2") / "cuda-compat")}
        if name == "onnxruntime"
        else {}
    )
    printed = env.run(code, variables)
    assert "status" not in printed, printed
    result = env.check(env=variables)
    print(name, result["packages"], [(f["severity"], f["rule"]) for f in result["findings"]])
    assert outcome(result) == "runs"
    if not victim:
        return
    (library,) = env.site.glob(f"nvidia/*/lib/{victim}.*")
    library.unlink()
    assert "status" in env.run(code)
    assert_broken(env.check(), "fails library-missing", library.name)
