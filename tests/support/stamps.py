"""Helpers for the tests of stamp and show."""

import base64
import hashlib
import os
import runpy
import subprocess
import zipfile

from command import document

GIT_SETTINGS = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
NASTY = "a'b\"c\\n\\\n\r\t*/ ??/ %s \"\"\" ''' \u00e9\u2028\U0001f600 coding: utf-7"
NASTY += "\n# gpuvet-stamp: {}\\"
METADATA = "Metadata-Version: 2.1\nName: ops\nVersion: 1.2.0\n"


def git(folder, *words):
    command = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@invalid", *words]
    return subprocess.check_output(command, env=GIT_SETTINGS, text=True).strip()


def commit(folder):
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "-m", "A commit")
    return git(folder, "rev-parse", "HEAD")


def stamp(folder, *options, env=None):
    """Run in `folder`, where git must not find the checkout that the tests are in."""
    env = {"GIT_CEILING_DIRECTORIES": str(folder.parent), **(env or {})}
    return document("stamp", *options, cwd=folder, env=env)


def facts(folder, *options, **more):
    return stamp(folder, "--format", "json", "-o", "stamp.json", *options, **more)


def module(folder, form, *options):
    stamp(folder, "--format", form, "-o", f"{form}_info.py", *options)
    return runpy.run_path(str(folder / f"{form}_info.py"))


def settings(**pairs):
    return ["--with=none", *(f"--set={key}={value}" for key, value in pairs.items())]


def record_row(name, data):
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}"


def wheel(folder, files=(), metadata=METADATA, unlisted=()):
    """`unlisted` adds or replaces members after RECORD has been made; None removes one."""
    info = "ops-1.2.0.dist-info"
    members = {
        "ops/__init__.py": b"import os\nos._exit(9)  # nothing may import it\n",
        **dict(files),
        f"{info}/METADATA": metadata.encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n",
    }
    rows = [*(record_row(*member) for member in members.items()), f"{info}/RECORD,,\n"]
    members = {**members, f"{info}/RECORD": "\n".join(rows).encode(), **dict(unlisted)}
    path = folder / "ops-1.2.0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            entry = zipfile.ZipInfo(name, (2024, 3, 10, 2, 30, 0))  # New York skipped this hour
            entry.external_attr = 0o100755 << 16
            if data is not None:
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return path
