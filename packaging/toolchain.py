"""conda-forge's compiler and libraries, whose output runs on an old glibc."""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

GLIBC = "2.17"
NATIVE_CPU = platform.machine()
CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}

LIBRARIES = [
    "bzip2",
    "expat",
    "isa-l",
    "jansson",
    "libarchive=*=lgpl*",  # the other build links LZO, which is under the GPL
    "liblzma-devel",
    "libzip",
    "lz4-c",
    "nettle",
    "tomlplusplus",
    "yaml",
    "zlib",
    "zstd",
]

# All of libarchive would bring libxml2 and ICU, which gpuvet does not use.
# auditwheel takes expat to be on every system, and small containers lack it.
LINKED_IN = ["libarchive", "libexpat", "libyaml"]
NEEDED_BY_LINKED_IN = "-lbz2 -llz4 -llzma -lzstd -lz -lm"
COMPILED_IN = ["include/toml++/toml.h"]
HARDENING = "-D_FORTIFY_SOURCE=2 -fstack-protector-strong"


class Toolchain:
    """For one CPU, which need not be this machine's. What it builds then runs under qemu-user."""

    def __init__(self, folder: Path, cpu: str) -> None:
        self.cpu = cpu
        self.compiler = folder / "compiler"
        self.prefix = folder / "prefix"
        self.downloads = folder / "downloads"
        self.libraries = self.prefix / "lib"
        self.triplet = f"{cpu}-conda-linux-gnu"
        self.sysroot = self.compiler / self.triplet / "sysroot"
        self.emulator = [] if cpu == NATIVE_CPU else [f"qemu-{cpu}", "-L", str(self.sysroot)]

    def create(self, prefix: Path, *arguments: str, **variables: str) -> None:
        command = ["micromamba", "create", "-q", "-y", "--no-rc", "--override-channels"]
        command += ["-c", "conda-forge", "-r", str(self.downloads), "-p", str(prefix)]
        subprocess.run([*command, *arguments], check=True, env={**os.environ, **variables})

    def install(self) -> None:
        target = CONDA_PLATFORMS[self.cpu]
        self.create(self.compiler, f"gxx_impl_{target}=14", f"sysroot_{target}={GLIBC}")
        self.install_libraries()

    def install_libraries(self) -> None:
        # So that the solver passes over the builds for a later glibc.
        self.create(self.prefix, *LIBRARIES, CONDA_OVERRIDE_GLIBC=GLIBC)
        for name in LINKED_IN:
            (self.libraries / f"{name}.so").unlink()  # so that the linker takes the .a
        (self.prefix / "include" / "iconv.h").unlink()  # glibc's own will do

    def opened_libraries(self) -> list[Path]:
        """Those that src/archive/libraries.c opens at run time, each under its soname."""
        return list(self.libraries.glob("libzip.so.?"))

    def environment(self) -> dict[str, str]:
        """For a build that sees nothing of this system's compiler, flags or libraries."""
        return {
            **os.environ,
            "CC": str(self.compiler / "bin" / f"{self.triplet}-gcc"),
            "CFLAGS": HARDENING,
            "CXX": str(self.compiler / "bin" / f"{self.triplet}-g++"),
            "CXXFLAGS": HARDENING,
            "LDFLAGS": f"-Wl,-z,relro,-z,now,--as-needed,-rpath,{self.libraries}"
            f" -L{self.libraries}",
            "CMAKE_ARGS": "",
            "CMAKE_PREFIX_PATH": "",
            "PKG_CONFIG_PATH": "",
            "PKG_CONFIG_LIBDIR": str(self.libraries / "pkgconfig"),
            "_PYTHON_HOST_PLATFORM": f"linux-{self.cpu}",
        }

    def cmake_settings(self) -> dict[str, str]:
        settings = {
            "CMAKE_CXX_STANDARD_LIBRARIES": NEEDED_BY_LINKED_IN,
            "CMAKE_FIND_ROOT_PATH": str(self.prefix),
        }
        if self.emulator:
            settings["CMAKE_SYSTEM_NAME"] = "Linux"
            settings["CMAKE_SYSTEM_PROCESSOR"] = self.cpu
            settings["CMAKE_CROSSCOMPILING_EMULATOR"] = ";".join(self.emulator)
        return settings

    def copy_licences(self, sonames: list[str], folder: Path) -> None:
        """Of the packages that hold these libraries, and of those that are linked in."""
        wanted = {f"lib/{name}" for name in [*sonames, *(f"{name}.a" for name in LINKED_IN)]}
        wanted.update(COMPILED_IN)
        lines = ["gpuvet comes with these libraries, as conda-forge builds them.", ""]
        for path in sorted(self.prefix.glob("conda-meta/*.json")):
            record = json.loads(path.read_text())
            if wanted.isdisjoint(record["files"]):
                continue
            wanted.difference_update(record["files"])
            info = Path(record["extracted_package_dir"]) / "info"
            shutil.copytree(info / "licenses", folder / record["name"])
            home = json.loads((info / "about.json").read_text())["home"]
            lines += [f"{path.stem}: {record['license']}", f"  source: {home}"]
        if wanted:
            raise LookupError(f"no package, and so no licence, for {sorted(wanted)}")
        (folder / "README").write_text("\n".join(lines) + "\n")
