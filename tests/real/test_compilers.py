"""What we read from a compiler's bytes, against what it accepts when it is run."""

import ctypes
import re
import subprocess
import sys

import pytest

import made_up
from packages import fetch
from probe import ask

NUMBERS = [30, 32, 35, 37, 50, 52, 53, 60, 61, 62, 69, 70, 72, 75, 80, 86, 87, 88, 89, 90, 95]
NUMBERS += [100, 101, 103, 107, 110, 120, 121, 130]
CANDIDATES = [f"{n}{suffix}" for n in NUMBERS for suffix in (["", "a", "f"] if n >= 89 else [""])]
KERNEL = b'extern "C" __global__ void k() {}'


def only(folder, pattern):
    (path,) = {path.resolve() for path in fetch(folder).rglob(pattern) if path.is_file()}
    return path


def read(path):
    kind, version, targets, _, builtins, isa = ask("compiler", [(path,)])[0].split("\t")
    return kind, version, set(re.findall(r"_(\w+)", targets)), builtins, isa


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "folder", ["compilers-11.8", "triton-2.1", "compilers-12.6", "tools-12.9", "tools-13.5"]
)
def test_ptxas(tmp_path, folder):
    ptxas, ptx = only(folder, "ptxas"), tmp_path / "k.ptx"
    kind, version, targets, _, isa = read(ptxas)
    assert kind == "ptxas" and f", V{version}\n" in run(ptxas, "--version").stdout

    def assembles(target, ptx_version):
        made_up.write(ptx, made_up.ptx(target, ptx_version, ["k"]))
        return run(ptxas, f"-arch=sm_{target}", ptx, "-o", tmp_path / "out")

    assert targets == {target for target in CANDIDATES if not assembles(target, isa).returncode}
    assert f"current version is '{isa}'" in assembles("80", "99.0").stderr


@pytest.mark.parametrize("folder", ["tools-12.9", "tools-13.2", "tools-13.5"])
def test_nvcc_and_the_programs_beside_it(tmp_path, folder):
    nvcc, source = only(folder, "nvcc"), made_up.write(tmp_path / "k.cu", KERNEL)
    kind, version, targets, _, _ = read(nvcc)
    assert kind == "nvcc" and f", V{version}\n" in run(nvcc, "--version").stdout
    assert targets == {
        target
        for target in CANDIDATES
        if not run(nvcc, "--dryrun", "-cubin", f"-arch=sm_{target}", source).returncode
    }
    others = [(nvcc.with_name(name),) for name in ["nvlink", "fatbinary", "cudafe++"]]
    assert ask("compiler", others) == ["none"] * 3


def nvrtc_ptx(library, target):
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    library.nvrtcCreateProgram(ctypes.byref(program), KERNEL, b"k.cu", 0, None, None)
    options = (ctypes.c_char_p * 1)(f"-arch=compute_{target}".encode())
    if library.nvrtcCompileProgram(program, 1, options):
        return None
    library.nvrtcGetPTXSize(program, ctypes.byref(size))
    library.nvrtcGetPTX(program, text := ctypes.create_string_buffer(size.value))
    return text.value.decode()


def nvvm_ptx(library, target):
    program, size, ir = ctypes.c_void_p(), ctypes.c_size_t(), (ctypes.c_int * 4)()
    library.nvvmIRVersion(*(ctypes.byref(ir, 4 * i) for i in range(4)))
    module = (
        'target triple = "nvptx64-nvidia-cuda"\n'
        'target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-'
        'i128:128:128-f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"\n'
        "define void @f() { ret void }\n"
        f"!nvvmir.version = !{{!0}}\n!0 = !{{i32 {ir[0]}, i32 {ir[1]}}}\n"
    ).encode()
    library.nvvmCreateProgram(ctypes.byref(program))
    library.nvvmAddModuleToProgram(program, module, ctypes.c_size_t(len(module)), b"m")
    options = (ctypes.c_char_p * 1)(f"-arch=compute_{target}".encode())
    if library.nvvmCompileProgram(program, 1, options):
        return None
    library.nvvmGetCompiledResultSize(program, ctypes.byref(size))
    library.nvvmGetCompiledResult(program, text := ctypes.create_string_buffer(size.value))
    return text.value.decode()


def nvjitlink_links(library, target):
    handle, options = ctypes.c_void_p(), (ctypes.c_char_p * 1)(f"-arch=sm_{target}".encode())
    text = made_up.ptx("30", "6.0", ["k"]) + b"\0"
    size, ptx_input = ctypes.c_size_t(len(text)), 2
    release = "12_0" if hasattr(library, "__nvJitLinkCreate_12_0") else "13_0"
    return not (
        library[f"__nvJitLinkCreate_{release}"](ctypes.byref(handle), 1, options)
        or library[f"__nvJitLinkAddData_{release}"](handle, ptx_input, text, size, b"k")
        or library[f"__nvJitLinkComplete_{release}"](handle)
    )


def accepted(function, path):
    """In a process of its own, since releases share sonames. Each target, and what it gave."""
    settings = {"LD_LIBRARY_PATH": str(path.parent), "PYTHONPATH": ":".join(sys.path)}
    command = [sys.executable, "-B", __file__, function.__name__, path]
    lines = subprocess.check_output(command, text=True, env=settings).splitlines()
    return dict(line.split("\t") for line in lines)


@pytest.mark.parametrize(
    "folder", ["cuda-9.2", "compilers-11.8", "compilers-12.6", "compilers-13.0"]
)
def test_nvrtc(folder):
    path = only(folder, "libnvrtc.so*")
    kind, version, targets, builtins, isa = read(path)
    theirs = accepted(nvrtc_ptx, path)
    assert (kind, targets) == ("NVRTC", set(theirs))
    assert f", V{version}\\n" in theirs["75" if "75" in theirs else "70"]
    assert all(f".version {isa}\\n" in text for text in theirs.values())
    assert path.with_name(builtins).exists()


@pytest.mark.parametrize("folder", ["compilers-11.8", "compilers-12.6", "compilers-13.0"])
def test_nvvm(folder):
    path = only(folder, "libnvvm.so*")
    kind, version, targets, _, isa = read(path)
    theirs = accepted(nvvm_ptx, path)
    assert (kind, targets) == ("NVVM", set(theirs))
    assert f", V{version}\\n" in theirs["75"] and f".version {isa}\\n" in theirs["75"]


@pytest.mark.parametrize("folder", ["nvjitlink-12.4", "compilers-12.6", "compilers-13.0"])
def test_nvjitlink(folder):
    path = only(folder, "libnvJitLink.so*")
    kind, version, targets, _, _ = read(path)
    assert (kind, targets) == ("nvJitLink", set(accepted(nvjitlink_links, path)))
    assert version.startswith(folder.rpartition("-")[2])


@pytest.mark.parametrize("release", ["11.8", "12.6", "13.0"])
def test_host_compilers_against_the_header_that_enforces_them(release):
    header = only(f"compilers-{release}", "crt/host_config.h").read_text()
    gcc = re.search(r"#if __GNUC__ > (\d+)\s+#error -- unsupported GNU", header)[1]
    clang = int(re.search(r"#if \(__clang_major__ >= (\d+)\)", header)[1]) - 1
    assert ask("host-compilers", [(release,)]) == [f"{gcc} {clang}"]


if __name__ == "__main__":
    loaded = ctypes.CDLL(sys.argv[2])
    for candidate in CANDIDATES:
        if result := globals()[sys.argv[1]](loaded, candidate):
            print(f"{candidate}\t{result!r}")
