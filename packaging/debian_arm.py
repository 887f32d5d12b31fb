"""The libraries for an aarch64 build on another CPU, from this system's own Debian archive.

The static ones name no glibc versions, and the shared ones need only 2.17. libzip comes only as
a shared library that needs 2.33, so it is built from Debian's source.
"""

import re
import shutil
import subprocess
from pathlib import Path
from typing import Union

from toolchain import Toolchain

STATIC = ["libarchive", "libbz2", "libexpat1", "libjansson", "liblz4", "liblzma"]
STATIC += ["libyaml", "libzstd"]
PACKAGES = [f"{name}-dev" for name in [*STATIC, "libisal", "libtomlplusplus", "nettle", "zlib1g"]]
PACKAGES += ["libisal2", "libnettle8", "zlib1g"]
# Nettle is under the LGPL, zlib is the system's, and ISA-L has no static form.
SHARED = ["libisal.so.2", "libnettle.so.8", "libz.so.1"]
UNUSED_IN_LIBZIP = ["ENABLE_GNUTLS", "ENABLE_MBEDTLS", "ENABLE_OPENSSL", "BUILD_SHARED_LIBS"]
UNUSED_IN_LIBZIP += ["BUILD_TOOLS", "BUILD_REGRESS", "BUILD_EXAMPLES", "BUILD_DOC"]


class DebianArmToolchain(Toolchain):
    def run(self, *command: Union[str, Path]) -> None:
        subprocess.run(
            command, cwd=self.downloads, env=self.environment(), check=True, capture_output=True
        )

    def apt(self, *arguments: str) -> None:
        """With lists of its own, so that the system's settings stay as they are."""
        own = self.downloads / "apt"
        settings = {"APT::Architecture": "arm64", "APT::Architectures": "arm64"}
        settings |= {"Dir::Etc::SourceParts": str(own), "Dir::Etc::SourceList": "/dev/null"}
        settings |= {"Dir::State::Lists": str(own / "lists"), "Dir::State::status": "/dev/null"}
        settings |= {"Dir::Cache": str(own)}
        self.run("apt-get", *(f"-o{name}={value}" for name, value in settings.items()), *arguments)

    def fetch(self) -> Path:
        """The folder into which the packages were unpacked."""
        (self.downloads / "apt" / "lists" / "partial").mkdir(parents=True)
        sources = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        sources = re.sub(r"(?m)^Types:.*", "Types: deb deb-src", sources)
        (self.downloads / "apt" / "debian.sources").write_text(sources)
        self.apt("update")
        self.apt("download", *PACKAGES)
        self.apt("source", "libzip")
        for package in self.downloads.glob("*.deb"):
            self.run("dpkg-deb", "-x", package, "debian")
        return self.downloads / "debian"

    def install_libraries(self) -> None:
        root = self.fetch()
        shutil.copytree(root / "usr" / "include", self.prefix / "include")
        for header in self.prefix.glob("include/aarch64-linux-gnu/*.h"):
            shutil.copy(header, self.prefix / "include")
        (self.libraries / "pkgconfig").mkdir(parents=True)
        for path in root.glob("**/aarch64-linux-gnu/**/*"):
            if path.suffix == ".a" or path.name in SHARED:
                shutil.copy(path, self.libraries)
            elif path.suffix == ".pc":
                text = path.read_text().replace("/aarch64-linux-gnu", "")
                text = text.replace("=/usr", f"={self.prefix}")
                (self.libraries / "pkgconfig" / path.name).write_text(text)
        for name in SHARED:
            (self.libraries / name).with_suffix("").symlink_to(name)
        self.build_libzip()
        source = Path(__file__).with_name("arc4random.c")
        self.run(self.environment()["CC"], "-O2", "-fPIC", "-c", source, "-o", self.random_object)

    def build_libzip(self) -> None:
        (source,) = self.downloads.glob("libzip-*/")
        settings = [f"-D{name}={value}" for name, value in super().cmake_settings().items()]
        settings += [f"-D{name}=OFF" for name in UNUSED_IN_LIBZIP]
        settings += [f"-DCMAKE_PREFIX_PATH={self.prefix}", f"-DCMAKE_INSTALL_PREFIX={self.prefix}"]
        settings += ["-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_POSITION_INDEPENDENT_CODE=ON"]
        self.run(
            "cmake", "-GNinja", "-S", source, "-B", "zip", "-DCMAKE_INSTALL_LIBDIR=lib", *settings
        )
        self.run("cmake", "--build", "zip", "--target", "install")

    @property
    def random_object(self) -> Path:
        return self.libraries / "arc4random.o"

    def cmake_settings(self) -> dict[str, str]:
        settings = super().cmake_settings()
        settings["CMAKE_CXX_STANDARD_LIBRARIES"] += f" -lnettle {self.random_object}"
        return settings

    def copy_licences(self, sonames: list[str], folder: Path) -> None:
        notices = [*self.downloads.glob("debian/usr/share/doc/*/copyright")]
        notices += self.downloads.glob("libzip-*/LICENSE")
        for path in notices:
            name = re.sub(r"-dev$|-[\d.]+$", "", path.parent.name).replace("libnettle8", "nettle")
            (folder / name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / name)
        shutil.copy("/usr/share/common-licenses/LGPL-3", folder / "nettle" / "COPYING.LESSERv3")
        packages = sorted(path.stem for path in self.downloads.glob("*.d[es][bc]"))
        heading = "gpuvet comes with these libraries of Debian's; see https://sources.debian.org.\n"
        (folder / "README").write_text("\n".join([heading, *packages, ""]))
