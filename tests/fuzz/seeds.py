"""Writes each fuzz target's first inputs into FOLDER/TARGET, from our own fixtures and builders."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path[:0] = map(str, [TESTS / "support", *TESTS.glob("cli/*/")])

import test_amd_machines as amd_machines  # noqa: E402
import test_clusters as clusters  # noqa: E402
import test_labels as labelled  # noqa: E402
import test_pasted as pasted  # noqa: E402
from project_seeds import listing, project  # noqa: E402
from python_seeds import profile, python  # noqa: E402

import made_up  # noqa: E402
import made_up_amd as amd  # noqa: E402
import made_up_archives as pack  # noqa: E402
import made_up_installs  # noqa: E402
import made_up_windows as windows  # noqa: E402

FIXTURES = TESTS / "fixtures"
SITE = "env/lib/python3.12/site-packages"
CODE = made_up.containers("sm_80 compute_80")
# With no padding, nearly every mutation meets a byte that matters.
SMALL = ["-nostdlib", "-s", "-Wl,--omagic,-Bdynamic,-z,norelro"]
METADATA = """Metadata-Version: 2.1
Name: ops
Version: 1.0
Platform: UNKNOWN
Classifier: Environment :: GPU :: NVIDIA CUDA :: 11.8
Requires-Dist: torch
Requires-Dist: nvidia-cudnn-cu12==9.1
Requires-Dist: cuda-toolkit[cublas]>=12.2,<13; extra == "gpu"

A description.
"""
BANNER = "Cuda compilation tools, release 12.4, V12.4.131"
INFO = "ops-1.0.dist-info"
TORCH_VERSION = "__version__ = '2.6.0'\ncuda: Optional[str] = '12.4'\ngit_version = 'abc'\n"
TENSORFLOW_RECORD = """build_info = collections.OrderedDict([('cuda_compute_capabilities',
['sm_60', 'compute_90']), ('cuda_version', '12.3'), ('cudnn_version', '9'),
('is_cuda_build', True)])
"""
PADDLE_RECORD = "full_version = '3.0'\ncuda_version = '12.6'\ncompiled_cuda_archs = [70, 80]\n"


def built(*globs):
    return {path.name: path for glob in globs for path in sorted(FIXTURES.glob(glob))}


def joined(files):
    """Several files as one input; input.h has the format."""
    return b"".join(f"\n==> {name} <==\n".encode() + pack.content(files[name]) for name in files)


def library(work, name, *items, flags=(), **options):
    return made_up.library(work / name, *items, flags=[*SMALL, *flags], **options).read_bytes()


def module(work):
    return library(
        work,
        "_C.so",
        "sm_80",
        source=made_up.calls_source("cudaMalloc", "cuInit") + made_up.getter_source("PyInit__C", 0),
        links=["libcudart.so.12", "libhelp.so.1"],
        flags=["-Wl,-rpath,$ORIGIN/../nvidia/cuda_runtime/lib:${ORIGIN}/$LIB"],
    )


def cudart(work):
    versions = made_up.write(work / "versions", "libcudart.so.12 { global: *; };")
    source = made_up.runtime_source(12040) + made_up.getter_source("cudaMalloc", 0)
    return library(
        work, "libcudart.so.12", source=source, flags=[f"-Wl,--version-script={versions}"]
    )


def wheel_files(files):
    files = {
        **files,
        f"{INFO}/METADATA": METADATA,
        f"{INFO}/WHEEL": "Tag: cp39-abi3-linux_x86_64\n",
    }
    return {
        **files,
        f"{INFO}/RECORD": "".join(f"{name},,\n" for name in [*files, f"{INFO}/RECORD"]),
    }


def short_tar(members):
    return pack.tar_bytes(members).rstrip(b"\0").ljust(512 * (2 + 2 * len(members)), b"\0")


def layer(work):
    return {
        "etc/ld.so.conf": "include /etc/ld.so.conf.d/*.conf\n/usr/lib # ours\n".ljust(200),
        "etc/ld.so.conf.d/a.conf": "/opt/lib\ninclude ../ld.so.conf\n".ljust(200),
        "lib": pack.link("opt/lib"),
        "opt/_C.so": module(work),
        "opt/same.so": pack.link("opt/_C.so", b"1"),
        "usr/.wh.gone": "",
        "usr/.wh..wh..opq": "",
    }


def elf(work):
    cudart(work)
    user = made_up.calls_source("cudaMalloc", "dlopen") + 'const char *n = "libcuda.so.1";'
    library(work, "libuser.so", source=user, flags=[work / "libcudart.so.12", "-Wl,-rpath,$ORIGIN"])
    embedded = CODE + made_up.cubin(80, ["k"]) + made_up.ptx("80", "7.0", ["k"]) + b"\0"
    cudnn = made_up.getter_source("cudnnGetVersion", 90100) + made_up.runtime_source(12040)
    long_name = made_up.write(work / "a_name_too_long_for_a_header.fatbin", CODE)
    members = [FIXTURES / "stamps/schema-1-note.o", FIXTURES / "built/no_kernels.o", long_name]
    subprocess.run(["ar", "rcsD", work / "lib.a", *members], check=True)
    return {
        **built("built/*.so", "built/*.o", "stamps/*.o"),
        "module": module(work),
        "runtime": work / "libcudart.so.12",
        "user": work / "libuser.so",
        "embedded": library(work, "libembedded.so", embedded, section=".rodata"),
        "cudnn": library(work, "libcudnn.so.9", source=cudnn, flags=["-Wl,--hash-style=sysv"]),
        "banner": library(work, "libnvrtc.so.12", source=f'const char b[] = "{BANNER}";'),
        "no-sections": made_up.without_section_headers(work / "libuser.so", work / "bare.so"),
        "static": work / "lib.a",
        **built("offload/built/clang-sm_75*", "offload/built/clang-jit", "offload/built/*.o"),
    }


def pe(work):
    def wrapper(addresses):
        return b"\xb1\x43\x62\x46\2\0\0\0" + addresses[".nv_fatb"].to_bytes(16, "little")

    imports = {"imports": ["nvcuda.dll cuInit", "cublas64_12.dll"], "delayed": ["cudnn64_9.dll"]}
    version = {"FileDescription": "NVIDIA CUDA RAND Library, Version 10.3.10.19 "}
    linked = {"__nv_rel": CODE, ".nvFatBi": wrapper}
    return {
        "module": windows.dll_bytes("_C.pyd", "sm_80", exports=["PyInit__C"], **imports),
        "curand": windows.dll_bytes("curand64_10.dll", version=version),
        "runtime": windows.dll_bytes("x.dll", **windows.static_runtime(12090)),
        "linked": windows.dll_bytes("x.dll", "sm_80", sections=linked),
        "amd": windows.dll_bytes("x.dll", sections={".hip_fat": amd.bundle("gfx90a")}),
    }


def fatbin(work):
    mangled = ["_Z4fillIfEvPT_i", "_ZN2at6native3addIN3c104HalfELi4EEEvS3_PKS3_"]
    return {
        **built("built/*.fatbin"),
        "plain": made_up.containers("sm_70 sm_90a compute_90@8.8", "lto_80 sm_100f unknown_90"),
        "compressed": made_up.container("sm_86:zstd compute_75:zstd", mangled),
    }


def bare_code(work):
    return {**built("built/*.cubin", "built/*.ptx"), "small": made_up.cubin(80, ["_Z1kPf"])}


def bundle(work):
    several = amd.bundles("gfx90a:xnack- gfx1100", "gfx9-generic")
    return {**built("amd/built/*.hipfb"), "several": several}


def code_object(work):
    return {**built("amd/built/*o"), "small": amd.code_object("gfx942")}


def amd_paste(work):
    return {"rocminfo": amd_machines.ROCMINFO, "kfd": amd.node(90010) + amd.node(110000, 2)}


def paste(work):
    information = "Model: \t NVIDIA A30\nGPU UUID: \t GPU-aa\nBus Location: \t 0000:01:00.0\n"
    failure = "Failed to initialize NVML: Driver/library version mismatch\n"
    return {
        **{name: form[0] for name, form in pasted.FORMS.items()},
        **{name: mangle(pasted.LIST) for name, mangle in pasted.MANGLINGS.items()},
        **{f"log {name}": log[0] for name, log in pasted.LOGS.items()},
        "failure": failure + pasted.PROC + information,
        "labelled": "".join(f"n{n}: {line}\n" for line in pasted.LIST.splitlines() for n in (1, 2)),
    }


def nodes(work):
    labels = clusters.discovered(gpu_product="Tesla-T4-SHARED", gpu_count="2")
    labels |= clusters.discovered(gpu_compute_major="7", gpu_compute_minor="5")
    labels |= clusters.discovered(cuda_driver_major="535", cuda_driver_minor="54")
    cloud = {"node.kubernetes.io/instance-type": "g5.xlarge"}
    items = [clusters.node("a", labels, "4"), clusters.node("b", cloud, provider="aws:///z/i")]
    return {
        **built("machines/*.json"),
        **{f"slurm {name}": text for name, text in clusters.SLURM_LISTS.items()},
        **{name: case[0] for name, case in labelled.TEXTS.items()},
        "srun": clusters.broken_by_srun(clusters.FLEET, labelled=True),
        "kubernetes": json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}),
        "scontrol": "".join(
            f"NodeName={name} Arch=x86_64\n   Gres={gres}\n"
            for name, (gres, _) in clusters.GRES.items()
        ),
    }


def tar(work):
    files = {"lib/k.fatbin": CODE, "link": pack.link("lib"), "long/" * 30 + "name": ""}
    index = '{"name": "ops", "version": "1.0", "depends": ["cuda-version >=12.2,<13"]}'
    saved = {
        "manifest.json": '[{"Config": "config.json", "Layers": ["layer"]}]',
        "config.json": pack.configuration([], {"CUDA_VERSION": "12.4.1"}, "amd64"),
        "layer": pack.tar_bytes(layer(work)),
    }
    return {
        **{f"tar.{kind}": pack.tar_bytes(files, kind) for kind in ("", "gz", "bz2", "xz")},
        "zstd": pack.zstd(short_tar({"k.fatbin": CODE})),
        "conda": short_tar({"info/index.json": index, "k.fatbin": CODE}),
        "deb": pack.deb(work / "a.deb", files),
        "docker": pack.tar_bytes(saved),
    }


def zip(work):
    files = wheel_files({"ops/k.fatbin": CODE, f"{INFO}/gpuvet.json": '{"schema":1,"build":{}}'})
    with zipfile.ZipFile(work / "links.zip", "w") as archive:
        link = zipfile.ZipInfo("link")
        link.external_attr = 0o120777 << 16
        archive.writestr(link, "k.fatbin")
        archive.writestr(zipfile.ZipInfo("k.fatbin"), CODE)
    return {
        "deflated": pack.zip_file(work / "a.whl", files),
        "stored": pack.zip_file(work / "b.whl", files, zipfile.ZIP_STORED),
        "conda": pack.conda_package(work / "a.conda", "ops", {"k.fatbin": CODE}),
        "links": work / "links.zip",
    }


def image(work):
    settings = {
        "NVIDIA_REQUIRE_CUDA": "cuda>=12.8 brand=tesla,driver>=535,driver<536 arch>=8.0",
        "LD_LIBRARY_PATH": "/lib:/usr/local/cuda/compat",
        "CUDA_VERSION": "12.8.1",
    }
    layers = [{"digest": "sha256:L"}, {"digest": "sha256:K"}]

    def layout(lowest):
        return {
            "blobs/sha256/L": lowest,
            "blobs/sha256/K": short_tar({"k.fatbin": CODE}),
            "blobs/sha256/C": pack.configuration([], settings, "amd64"),
            "blobs/sha256/M": json.dumps({"config": {"digest": "sha256:C"}, "layers": layers}),
            "blobs/sha256/I": json.dumps({"manifests": [{"digest": "sha256:M"}]}),
            "index.json": json.dumps({"manifests": [{"digest": "sha256:I"}]}),
            "oci-layout": "",
        }

    return {"small": joined(layout("")), "linked": joined(layout(pack.tar_bytes(layer(work))))}


def sandbox(work):
    folder = work / "sandbox"
    script = 'export A="${A:-"/a"}":$B\nif x; then . ./y; fi\nLD_LIBRARY_PATH=$A\n'
    made_up.write(folder / ".singularity.d/env/90-environment.sh", script)
    code = made_up.write(folder / "lib/k.fatbin", pack.content(CODE) * 12)
    if not (folder / "link").is_symlink():
        (folder / "link").symlink_to("lib")
        os.link(code, folder / "hard")
    return folder


def squashfs(work):
    ways = {name: ["-comp", name] for name in ("gzip", "lzo", "xz", "lz4", "zstd")}
    ways["plain"] = ["-noI", "-noD", "-noF", "-always-use-fragments"]
    return {
        name: pack.squashfs(work / name, sandbox(work), "-b", "4K", "-nopad", *options)
        for name, options in ways.items()
    }


def sif(work):
    root = pack.squashfs(work / "root", sandbox(work), "-nopad", "-noI", "-noF", "-comp", "lz4")
    return {"root": pack.sif(work / "a.sif", (b"data", 4, 3), (root, 1, 2))}


def environment(work):
    def in_site(files):
        return {f"{SITE}/{name}": value for name, value in files.items()}

    settings = "home = /usr/bin\nuv = 0.5\ninclude-system-site-packages = true\n"
    code = "import torch\ntry:\n    from . import _C\nctypes.CDLL('libhelp.so.1')\n"
    venv = {"env/pyvenv.cfg": settings, "etc/ld.so.cache": loader_cache(work)}
    ops = wheel_files({"ops/__init__.py": code, "ops/_C.so": module(work)})
    ops["torch.py"] = ""  # or each question would also plan torch's install
    record = {"name": "ops", "version": "1", "depends": ["cudnn"], "files": ["lib/libops.so"]}
    editable = {
        "a.pth": "/source\nimport __editable___ops; __editable___ops.install()\n",
        "__editable___ops.py": "\nMAPPING = {'ops': '/source/ops'}\n",
        "ops.egg-info/PKG-INFO": METADATA,
    }
    frameworks = {
        "torch/version.py": TORCH_VERSION,
        "torch/include/caffe2/core/macros.h": '{"CUDNN_VERSION", "9.1.0"}',
        "tensorflow/python/platform/build_info.py": TENSORFLOW_RECORD,
        "paddle/version/__init__.py": PADDLE_RECORD,
        "cupy/.data/_wheel.json": '{"cuda": "12.x"}',
    }
    getter = made_up.getter_source("cudnnGetVersion", 90100)
    search = ["-Wl,-rpath,$ORIGIN"]
    torch = {
        "torch/version.py": TORCH_VERSION,
        "torch/__init__.py": "def _preload_cuda_deps(): pass\n",
        "torch/lib/libcudnn.so.9": library(work, "libcudnn.so.9", source=getter),
        "torch/lib/libtorch_cpu.so": library(
            work, "libtorch_cpu.so", source='const char b[] = "CUDNN_VERSION=9.10.2";'
        ),
        "torch/lib/libtorch_cuda.so": library(
            work,
            "libtorch_cuda.so",
            "sm_80",
            links=["libtorch_cpu.so", "libcudnn.so.9"],
            flags=search,
        ),
    }
    runtime = {"nvidia/cuda_runtime/lib/libcudart.so.12": cudart(work)}
    wheel = pack.zip_file(work / "a.whl", wheel_files({"ops.data/platlib/k.fatbin": CODE}))
    conda = pack.conda_package(work / "a.tar.bz2", "ops", {"lib/k.fatbin": CODE})
    inputs = {
        "venv": venv | in_site(ops | runtime) | {"package": wheel},
        "frameworks": venv | in_site(frameworks),
        "torch": venv | in_site(torch),
        "editable": venv | in_site(editable) | {"source/ops/_C.so": module(work)},
        "conda": {"env/conda-meta/ops-1-0.json": json.dumps(record), "package": conda}
        | {"env/lib/libops.so": module(work)},
    }
    return {name: joined(files) for name, files in inputs.items()}


def loader_cache(work):
    cudart(work)
    made_up_installs.loader_cache(work, work / "libcudart.so.12")
    return (work / "etc/ld.so.cache").read_bytes()


def install(work):
    header = "/* a */\n#if 0\n#define CUDNN_MAJOR 8\n#endif\n#define NINE (9u)\n"
    header += (
        "#define CUDNN_MAJOR NINE // b\n#define CUDNN_MINOR \\\n1\n#define CUDNN_PATCHLEVEL 0\n"
    )
    cudnn = library(work, "libcudnn.so.9", source=made_up.getter_source("cudnnGetVersion", 90100))
    toolkit = {
        "bin/nvcc": f"\0{BANNER}\0",
        "include/cuda.h": "#define CUDA_VERSION 12040\n",
        "include/cuda_runtime_api.h": "#define CUDART_VERSION 12040\n",
        "version.json": '{"cuda_cudart": {"version": "12.4.127"}}',
        "lib64/libcudart.so.12": cudart(work),
    }
    inputs = {
        "toolkit": {f"usr/local/cuda/{name}": value for name, value in toolkit.items()},
        "header": {"usr/include/cudnn_version.h": header, "usr/lib/libcudnn.so.9": cudnn},
        "conda": {"usr/conda-meta/cudnn-9.1.0-cu12_0.json": "", "usr/lib/libcudnn.so.9": cudnn},
        "cache": {"etc/ld.so.cache": loader_cache(work), "libcudart.so.12": cudart(work)},
    }
    return {name: joined(files) for name, files in inputs.items()}


def stamp(work):
    stamps = FIXTURES / "stamps"
    wheels = {
        "stamped": {f"{INFO}/gpuvet.json": stamps / "schema-1.json", "ops/k.fatbin": CODE},
        "module": {"ops/_build.py": stamps / "schema-1-module.txt"},
        "linked": {"ops/_C.so": module(work), "ops/libcudart.so.12": cudart(work)},
        "unmet": {"ops/_C.so": module(work)},
        "torch": {"torch/version.py": TORCH_VERSION},
        "tensorflow": {"tensorflow/python/platform/build_info.py": TENSORFLOW_RECORD},
        "paddle": {"paddle/version/__init__.py": PADDLE_RECORD},
    }
    packed = {name: joined(wheel_files(files)) for name, files in wheels.items()}
    return {**built("stamps/*.json", "stamps/*.txt"), **packed}


def config(work):
    policy = "[tool.gpuvet]\ngpu = [\"A100\", 'T4'] # two\nmin-driver = 525\nstrict = true\n"
    values = (
        'a.b = {c = [1.5e3, -inf, 0x1f]}\nd = 1979-05-27T07:32:00Z\n[[e]]\nf = """\\\n\\u00e9"""'
    )
    return {
        "policy": f'[project]\nname = "ops"\n{policy}',
        "values": values,
    }


def lock(work):
    wheel = "https://example.invalid/ops-1.0-cp312-abi3-manylinux_2_28_x86_64.whl"
    package = f'name = "ops"\nversion = "1.0"\nwheels = [{{url = "{wheel}", size = 1}}]\n'
    project = 'name = "app"\nsource = {virtual = "."}\ndependencies = [{name = "ops"}]\n'
    return {
        "requirements": f"ops[a]==1.0 ; os_name != 'nt' \\\n --hash=sha256:00 # b\nc @ {wheel}\n",
        "list": "Package Version\n------- -------\nops     1.0\n",
        "report": "Python version: 3.11.2\n[pip3] nvidia-cuda-runtime-cu12==12.8.90\n",
        "pylock": f'lock-version = "1.0"\n[[packages]]\nmarker = "os_name == \'posix\'"\n{package}',
        "uv": f"version = 1\n[[package]]\n{project}[[package]]\n{package}",
    }


def facts(work):
    return built("facts/*.json")


def traceback(work):
    frames = "Traceback (most recent call last):\n" + "".join(
        f'  File "/e/site-packages/{name}.py", line 3, in {function}\n    base.make(1)\n'
        for name, function in (("app/main", "<module>"), ("base/x", "__getattr__"))
    )
    errors = [
        "ImportError: cannot import name 'a' from 'base' (/e/site-packages/base/x.py)",
        "AttributeError: type object 'Model' has no attribute 'fit'",
        "TypeError: make() got an unexpected keyword argument 'old'",
        "ImportError: app needs NumPy 1.24 or less",
        "OSError: libcudart.so.12: cannot open shared object file",
    ]
    link = "\nThe above exception was the direct cause of the following exception:\n"
    seeds = {str(number): frames + error for number, error in enumerate(errors)}
    return seeds | {
        "chain": f"{frames}ModuleNotFoundError: No module named 'a.b'{link}{frames}RuntimeError: x",
        "notebook": "File /e/site-packages/a/b.py:3, in f(x)\nImportError: pip install -U c",
        "build": "k.cu(3): error: no\nERROR: Failed building wheel for a\na==1.0",
    }


def record(work):
    def events(*rows):
        return "".join("\n" + "\0".join([*row.split("|"), "", ""][:3]) + "\0" for row in rows)

    start = ["P1|/bin/app", "V1|LD_LIBRARY_PATH=/l", "L1|libm.so.6", "O1|/l/libm.so.6", "M1"]
    failed = ["R1|/a/_C.so|/bin/app", "O1|/a/_C.so", "R1|libcudnn.so.9|/a/_C.so", "C1|/a/_C.so"]
    python = ["Y1|/e|/e/site-packages", "I1|a a.b|a", f"X1|{traceback(work)['chain']}|fatal"]
    crash = ["F2|1", "R2|libcudnn_ops.so.9", "K2|/e/site-packages/a/x.so|6", "E2|what(): x", "S1"]
    return {"python": events(*start, *failed, *python), "crash": events(*start, *crash)}


def typed(work):
    texts = [
        *("NVIDIA GeForce RTX 4090", "H100,8.6;sm_90a", "aws:p5", "RTX 6000", "570.86.15", "12.8"),
        *("no-kernel-image:*.so", "nccl>=2.20", "cuda=12,cudnn=9", "dirty=true", "note=it's"),
        *("targets=7.5;Ampere 9.0a+PTX", "targets=75-real;90a-virtual", "targets=sm_80,compute_90"),
        *("targets=-gencode arch=compute_80,code=[sm_80,compute_80]", "cudnn_version=90100"),
        *("/job:w/replica:0/task:0/device:GPU:1", "cuda:1", "no kernel image is available"),
    ]
    return {str(number): text for number, text in enumerate(texts)}


TARGETS = [
    elf,
    pe,
    fatbin,
    bare_code,
    bundle,
    code_object,
    paste,
    amd_paste,
    nodes,
    tar,
    zip,
    facts,
    lock,
    listing,
    project,
    image,
    squashfs,
    sif,
    environment,
    python,
    profile,
    install,
    stamp,
    record,
    traceback,
    config,
    typed,
]


def write_seeds(folder):
    with tempfile.TemporaryDirectory() as work:
        for target in TARGETS:
            for name, value in target(Path(work)).items():
                made_up.write(folder / target.__name__ / name, pack.content(value))


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
