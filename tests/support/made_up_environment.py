"""Builds small environments whose "Python" is a real program, so that ld.so can be the oracle."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import venv
from pathlib import Path

import made_up
from command import document

# Opens each argument as Python opens a module ("+" before it: RTLD_GLOBAL), then lists the process.
SETTINGS = "home = /usr/bin\ninclude-system-site-packages = false\n"
HOST_SOURCE = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
int PyModule_Create2(void) { return 0; }
static int show(struct dl_phdr_info *info, size_t size, void *data)
{
    return puts(info->dlpi_name) < 0;
}
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int global = argv[i][0] == '+';
        if (!dlopen(argv[i] + global, RTLD_NOW | (global ? RTLD_GLOBAL : 0)))
            return fputs(dlerror(), stderr), 1;
    }
    return dl_iterate_phdr(show, NULL);
}
"""


def rpath(*folders):
    return [f"-Wl,--disable-new-dtags,-rpath,{':'.join(map(str, folders))}"]


def runpath(*folders):
    return [f"-Wl,--enable-new-dtags,-rpath,{':'.join(map(str, folders))}"]


def defines(*names):
    return "".join(made_up.getter_source(name, 0) for name in names)


def make_foreign(path):
    data = bytearray(path.read_bytes())
    data[18] = {62: 183, 183: 62}[data[18]]
    path.write_bytes(data)


class Environment:
    def __init__(self, prefix, settings=SETTINGS, python_flags=()):
        self.prefix = prefix
        self.site = prefix / "lib" / "python3.12" / "site-packages"
        self.site.mkdir(parents=True)
        self.python = made_up.compile_c(
            prefix / "bin" / "python", HOST_SOURCE, "-rdynamic", "-ldl", *python_flags
        )
        if settings:
            made_up.write(prefix / "pyvenv.cfg", settings)

    def library(self, name, *items, **options):
        return made_up.library(self.site / name, *items, **options)

    def text(self, name, text):
        return made_up.write(self.site / name, text)

    def record(self, name, version, *files, requires=(), installer="pip"):
        """Makes a distribution of the files as they are now."""
        info = f"{name.replace('-', '_')}-{version}.dist-info"
        rows = []
        for file in files:
            data = file.read_bytes()
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            rows.append(f"{os.path.relpath(file, self.site)},sha256={digest},{len(data)}\r\n")
        headers = [
            f"Name: {name}",
            f"Version: {version}",
            *(f"Requires-Dist: {r}" for r in requires),
        ]
        self.text(f"{info}/METADATA", "\n".join(headers) + "\n\nName: not a header\n")
        self.text(f"{info}/INSTALLER", f"{installer}\n")
        return self.text(f"{info}/RECORD", "".join(rows) + f"{info}/RECORD,,\r\n")

    def conda_record(self, name, version, *files, depends=("python",)):
        listed = [str(file.relative_to(self.prefix)) for file in files]
        record = {"name": name, "version": version, "depends": depends, "files": listed}
        made_up.write(self.prefix / "conda-meta" / f"{name}-{version}-0.json", json.dumps(record))

    def wheel_library(self, part, soname, version="12.9", **options):
        path = self.library(f"nvidia/{part}/lib/{soname}", **options)
        self.record(f"nvidia-{part.replace('_', '-')}-cu12", version, path)
        return path

    def load(self, *files, env=None):
        """The loader's complaint, or "" if the files load."""
        command = [self.python, *map(str, files)]
        return subprocess.run(command, capture_output=True, text=True, env=env or {}).stderr

    def copy_system(self, root):
        """Puts the C library that its Python needs under `root`."""
        for path in re.findall(
            r"(/\S+) \(", subprocess.check_output(["ldd", self.python], text=True)
        ):
            for name in (path, os.path.realpath(path)):
                made_up.write(root / name.lstrip("/"), Path(path).read_bytes())

    def check(self, *options, path=None, gpu="A100", env=None):
        options += () if "--driver" in options else ("--driver", "580")
        arguments = ("check", path or self.prefix, "--gpu", gpu, *options)
        (result,) = document(*arguments, env=env)["results"]
        return result


class RealEnvironment(Environment):
    """A venv of this Python, in which `app` has device code that its import leaves alone."""

    def __init__(self, prefix):
        venv.create(prefix, symlinks=True)
        self.prefix, self.python = prefix, prefix / "bin" / "python"
        (self.site,) = prefix.glob("lib/python3*/site-packages")
        self.kernels = made_up.library(prefix / "libkernels.so", "sm_80")

    def install(self, files, requires=("base",)):
        """`files` are texts by name. Those below app/ are app's, and the rest are base's."""
        shutil.rmtree(self.site)
        files = {"app/__init__.py": "", "base/__init__.py": "", **files}
        paths = [self.text(name, text) for name, text in files.items()]
        paths.append(made_up.write(self.site / "app/libkernels.so", self.kernels.read_bytes()))
        own = [path for path in paths if path.relative_to(self.site).parts[0] == "app"]
        self.record("app", "1.0", *own, requires=requires)
        self.record("base", "2.0", *(path for path in paths if path not in own))

    def raised(self, module="app"):
        """The last line of the real import's traceback, or ""."""
        command = [self.python, "-B", "-c", f"import {module}"]
        process = subprocess.run(command, capture_output=True, text=True, env={}, cwd=self.prefix)
        return process.stderr.splitlines()[-1] if process.returncode else ""
