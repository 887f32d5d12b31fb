"""Makes the release files in dist/. `./dev package` runs this, with its tools on PATH.

All are built from the source distribution, which proves that it is whole.
"""

import email.utils
import re
import shutil
import subprocess
import tarfile
from pathlib import Path
from typing import Any, Union

from debian_arm import DebianArmToolchain
from toolchain import GLIBC, NATIVE_CPU, Toolchain

ROOT = Path(__file__).resolve().parent.parent
DIST = ROOT / "dist"
WORK = ROOT / "build" / "package"
TOOLCHAINS = {
    "aarch64": DebianArmToolchain(WORK / "aarch64" / "toolchain", "aarch64"),
    NATIVE_CPU: Toolchain(WORK / NATIVE_CPU / "toolchain", NATIVE_CPU),
}
# Not the shared library, which the wheel lacks and which Debian's static libraries cannot go into.
TARGETS = "launcher;manual_man;manual_bash;manual_zsh;manual_fish"


def run(*command: Union[str, Path], **options: Any) -> None:
    """Quiet unless it fails."""
    process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if process.returncode:
        raise SystemExit(f"{process.stdout.decode(errors='replace')}\n{command[0]} failed")


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def make_sdist() -> Path:
    """The unpacked source."""
    run("pyproject-build", "--no-isolation", "--sdist", "--outdir", DIST, ROOT)
    run("tar", "-xf", only(DIST, "*.tar.gz"), "-C", WORK)
    return only(WORK, "gpuvet-*")


def add_opened_libraries(work: Path, toolchain: Toolchain) -> None:
    """auditwheel finds only linked libraries. Once these are in the wheel, it adds their needs."""
    run("wheel", "unpack", "--dest", work / "opened", only(work, "plain/*.whl"))
    wheel = only(work, "opened/*")
    (wheel / "gpuvet.libs").mkdir()
    for library in toolchain.opened_libraries():
        copy = shutil.copy(library, wheel / "gpuvet.libs")
        run("patchelf", "--set-rpath", toolchain.libraries, copy)
    run("wheel", "pack", "--dest-dir", work / "plain", wheel)


def build_portable(source: Path, toolchain: Toolchain) -> Path:
    """An unpacked wheel, with the libraries that the program needs and their licences."""
    work = WORK / toolchain.cpu
    run(
        *("pyproject-build", "--no-isolation", "--wheel", "--outdir", work / "plain", source),
        f"-Cbuild-dir={work / 'build'}",
        f"-Cbuild.targets={TARGETS}",
        *(f"-Ccmake.define.{name}={value}" for name, value in toolchain.cmake_settings().items()),
        env=toolchain.environment(),
    )
    add_opened_libraries(work, toolchain)
    # auditwheel takes no tag for another CPU, but finds the lowest that fits.
    tag = f"manylinux_{GLIBC.replace('.', '_')}_{toolchain.cpu}"
    options = ["--plat", "auto" if toolchain.emulator else tag, "--only-plat", "-w", str(work)]
    run("auditwheel", "repair", *options, only(work, "plain/*.whl"))
    run("wheel", "unpack", "--dest", work / "unpacked", only(work, f"*{tag}*.whl"))
    wheel = only(work, "unpacked/*")
    run("patchelf", "--remove-rpath", only(wheel, "*.data/scripts/gpuvet"))  # the compiler's own
    originals = [re.sub(r"-[0-9a-f]{8}\.", ".", path.name) for path in wheel.glob("gpuvet.libs/*")]
    toolchain.copy_licences(originals, only(wheel, "*.dist-info/licenses") / "bundled")
    return wheel


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
    return member


def make_tarball(wheel: Path, cpu: str, version: str) -> None:
    """The wheel's program and libraries, laid out as a prefix."""
    top, build = WORK / cpu / "tarball", WORK / cpu / "build"
    run("cmake", "--install", build, "--component", "data", "--prefix", top)
    shutil.copytree(wheel / "gpuvet.libs", top / "lib" / "gpuvet")
    shutil.copytree(only(wheel, "*.dist-info/licenses"), top / "share" / "licenses" / "gpuvet")
    (top / "bin").mkdir()
    program = shutil.copy(wheel / "gpuvet" / "bin" / "gpuvet", top / "bin")
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib/gpuvet", program)
    name = f"gpuvet-{version}-linux-{cpu}"
    with tarfile.open(DIST / f"{name}.tar.gz", "w:gz") as tarball:
        tarball.add(top, name, filter=without_owner)


def make_deb(source: Path, version: str) -> None:
    """For this system's release of Debian or Ubuntu, with its libraries."""
    debian = shutil.copytree(source / "packaging" / "debian", source / "debian")
    (maintainer,) = re.findall(r"Maintainer: (.*)", (debian / "control").read_text())
    (debian / "changelog").write_text(
        f"gpuvet ({version}) unstable; urgency=medium\n\n  * Release {version}.\n\n"
        f" -- {maintainer}  {email.utils.formatdate()}\n"
    )
    shutil.copy(source / "LICENSE", debian / "copyright")
    # ./dev has found the build's needs, though perhaps not among Debian's packages.
    run("dpkg-buildpackage", "--build=binary", "--no-sign", "--no-check-builddeps", cwd=source)
    shutil.move(only(WORK, "gpuvet_*.deb"), DIST)


def main() -> None:
    for folder in (DIST, WORK):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    source = make_sdist()
    version = source.name.removeprefix("gpuvet-")
    for cpu, toolchain in TOOLCHAINS.items():
        print(f"Building the wheel and the tarball for {cpu}", flush=True)
        toolchain.install()
        wheel = build_portable(source, toolchain)
        run("wheel", "pack", "--dest-dir", DIST, wheel)
        make_tarball(wheel, cpu, version)
    print("Building the .deb", flush=True)
    make_deb(source, version)
    for path in sorted(DIST.iterdir()):
        print(f"{path.stat().st_size / 1e6:5.1f} MB  {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main()
