"""A real venv whose application needs an older `base`, and an index that has that release."""

import contextlib
import hashlib
import re
import subprocess
import sys

from command import document, run
from local_index import UV, LocalIndex

PURE = "py3-none-any"
OLD, NEW = "def make(a, old): pass\n", "def make(a): pass\n"
PROGRAM = "import app; app.go()"
LARGE = 3 << 20  # a copy shares a file of this size
# --ignore, since these packages have no GPU code.
MACHINE = ("--gpu", "A100", "--driver", "580", "--ignore", "no-gpu-code")


class Scene:
    def __init__(self, folder, prefix="venv"):
        self.folder, self.prefix, self.index = folder, folder / prefix, LocalIndex(folder)
        self.python = self.prefix / "bin" / "python"
        self.env = {**self.index.env, "HOME": str(folder), "UV_LINK_MODE": "hardlink"}
        self.uv("venv", "--python", sys.executable, self.prefix)
        (self.site,) = self.prefix.glob("lib/*/site-packages")

    def uv(self, *words, **options):
        subprocess.run([UV, "-q", *words], env=self.env, check=True, **options)

    def publish(self, name, version, files, requires=()):
        self.index.wheel(name, version, files, requires, PURE)

    def publish_clash(self, old=("1.0", "1.1"), new=("2.0",), requires=("base",), files=None):
        for version in (*old, *new):
            source = OLD if version in old else NEW
            self.publish("base", version, {"base/__init__.py": source, **(files or {})})
        app = "import base\ndef go(): base.make(1, old=2)\n"
        self.publish("app", "1.0", {"app/__init__.py": app}, requires)

    def set_dates(self, name, dates):
        page = self.index.folder / "simple" / name / "index.html"
        stamp = lambda found: f'<a data-upload-time="{dates[found[2]]}T12:00:00Z" {found[1]}'  # noqa: E731
        page.write_text(re.sub(r'<a (href="\w+-([\d.]+)-)', stamp, page.read_text()))

    def install(self, *requirements):
        self.uv("pip", "install", "--python", self.python, *requirements)

    def arguments(self, *options, program=PROGRAM):
        command = ["--", self.python, "-B", "-c", program] if program else []
        return ["fix", self.prefix, *MACHINE, *options, *command]

    def run(self, *options, program=PROGRAM, **more):
        return run(*self.arguments(*options, program=program), env=self.env, **more)

    def undo(self):
        return document("fix", self.prefix, "--undo", env=self.env)

    def works(self, program=PROGRAM):
        done = subprocess.run([self.python, "-B", "-c", program], capture_output=True)
        return done.returncode == 0


@contextlib.contextmanager
def scene_in(folder, **options):
    scene = Scene(folder, **options)
    try:
        yield scene
    finally:
        scene.index.close()


def contents(folder):
    """Each path's bytes or target, and its mode, apart from gpuvet's own folder."""
    found = {}
    for path in folder.rglob("*"):
        if ".gpuvet" in path.parts:
            continue
        if path.is_symlink():
            found[path] = path.readlink()
        else:
            data = path.read_bytes() if path.is_file() else b""
            found[path] = (path.stat().st_mode, hashlib.sha256(data).hexdigest())
    return found


def changes(plan):
    return {change["name"]: (change["from"], change["to"]) for change in plan["changes"]}
