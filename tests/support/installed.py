"""What any installed gpuvet must do, away from the checkout."""

import json
import os
import shlex
import shutil
import subprocess
import tarfile
import zipfile

from broken_venv import scene_in
from command import ROOT

EXAMPLE = ROOT / "examples" / "saxpy.fatbin"  # nvcc built it for sm_80 and sm_90, with no PTX
LIBRARY_EXAMPLE = ROOT / "examples" / "library"
SCHEMAS = sorted(path.name for path in ROOT.glob("schemas/*.json"))


def call(*words, **options):
    process = subprocess.run(list(map(os.fspath, words)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def write_inputs(folder):
    """The example, and archives of it that need the libraries for zip, gzip, bzip2 and xz."""
    shutil.copy(EXAMPLE, folder)
    with zipfile.ZipFile(folder / "saxpy.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(EXAMPLE, EXAMPLE.name)
    for ending in ("gz", "bz2", "xz"):
        with tarfile.open(folder / f"saxpy.tar.{ending}", f"w:{ending}") as archive:
            archive.add(EXAMPLE, EXAMPLE.name)
    return [EXAMPLE.name, "saxpy.zip", "saxpy.tar.gz", "saxpy.tar.bz2", "saxpy.tar.xz"]


def assert_checks(command, folder, **variables):
    """With no variables but these, and so with no Python on PATH."""
    inputs = write_inputs(folder)
    for gpu, verdict, status in (("A100", "runs", 0), ("RTX 5090", "fails", 1)):
        words = [*command, "check", *inputs, "--gpu", gpu, "--driver", "570", "--json"]
        process = subprocess.run(
            words, cwd=folder, env={"PATH": "/none", **variables}, capture_output=True, text=True
        )
        assert (process.returncode, process.stderr) == (status, "")
        results = json.loads(process.stdout)["results"]
        assert [result["verdict"] for result in results] == [verdict] * len(inputs)


def assert_traces(command, folder, inside=None, compiler="cc", **variables):
    """Only the tracer sees this plug-in's name. `inside` is the folder as the command sees it."""
    inside = inside or folder
    host = "void *dlopen(const char *, int); int main(int n, char **w) { dlopen(w[1], 2); }"
    kernels = (
        f'__asm__(".section .nv_fatbin,\\"a\\"\\n.balign 8\\n.incbin \\"{EXAMPLE}\\"\\n.text");'
    )
    plug_in = kernels + "int absent(void); int use(void) { return absent(); }"
    call(compiler, "-xc", "-", "-o", folder / "host", "-ldl", input=host)
    call(compiler, "-xc", "-", "-o", folder / "libk.so", "-shared", "-fPIC", input=plug_in)
    words = ["run", "--gpu", "A100", "-o", f"{inside}/run.json", f"{inside}/host"]
    call(*command, *words, f"{inside}/libk.so", cwd=folder, env={"PATH": "/none", **variables})
    (finding,) = json.loads((folder / "run.json").read_text())["results"][0]["findings"]
    assert (finding["rule"], finding["observed"]) == ("symbol-missing", True)


def assert_fixes(command, folder):
    """A clash that only the program shows is mended from a local index, and then put back."""
    (folder := folder / "clash").mkdir()
    with scene_in(folder) as scene:
        scene.publish_clash()
        scene.install("app")
        assert not scene.works()
        call(*command, *scene.arguments("--download", "--apply"), env=scene.env)
        assert scene.works()
        call(*command, "fix", scene.prefix, "--undo", env=scene.env)
        assert not scene.works()


def assert_has_manual(prefix, zsh="site-functions", man="gpuvet.1"):
    share = prefix / "share"
    assert (share / "man" / "man1" / man).stat().st_size
    assert "complete -F" in (share / "bash-completion/completions/gpuvet").read_text()
    assert (share / "zsh" / zsh / "_gpuvet").read_text().startswith("#compdef gpuvet")
    assert "complete -c" in (share / "fish/vendor_completions.d/gpuvet.fish").read_text()
    assert sorted(os.listdir(share / "gpuvet" / "schemas")) == SCHEMAS


def build_by_pkg_config(prefix, folder, flags=()):
    (description,) = prefix.glob("lib*/**/pkgconfig/gpuvet.pc")
    variables = {**os.environ, "PKG_CONFIG_LIBDIR": str(description.parent)}
    found = shlex.split(call("pkg-config", "--cflags", "--libs", "gpuvet", env=variables))
    found.append(f"-Wl,-rpath,{description.parent.parent}")
    call("cc", "-o", folder / "verdict", LIBRARY_EXAMPLE / "verdict.c", *flags, *found)
    return folder / "verdict"


def build_by_cmake(prefix, folder, flags=()):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS={' '.join(flags)}"]
    call("cmake", "-S", LIBRARY_EXAMPLE, "-B", folder, "-GNinja", *settings)
    call("cmake", "--build", folder)
    return folder / "verdict"


def assert_example_works(program):
    assert "[libgpuvet.so.0]" in call("readelf", "-d", program)
    assert call(program, EXAMPLE, cwd=program.parent) == "runs\n"


def libraries_without(folder, *modules):
    """Variables under which pkg-config finds all that it does now, but for these."""
    kept = folder / "pkgconfig"
    kept.mkdir()
    searched = call("pkg-config", "--variable=pc_path", "pkg-config").strip()
    for place in filter(os.path.isdir, f"{os.getenv('PKG_CONFIG_PATH')}:{searched}".split(":")):
        for name in (
            set(os.listdir(place)) - {f"{name}.pc" for name in modules} - {*os.listdir(kept)}
        ):
            (kept / name).symlink_to(os.path.join(place, name))
    return {"PKG_CONFIG_LIBDIR": str(kept), "PKG_CONFIG_PATH": ""}
