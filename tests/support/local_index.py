"""A package index on 127.0.0.1, which the real uv and pip are pointed at."""

import functools
import hashlib
import http.server
import io
import shutil
import sys
import tarfile
import threading
from pathlib import Path

import made_up
import made_up_archives as pack
from command import ROOT

TOOLS = ROOT / "build/tools/bin"
UV = shutil.which("uv", path=TOOLS) or shutil.which("uv")
LINUX = "py3-none-manylinux_2_17_x86_64"


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def end_headers(self):
        if self.path.endswith(".whl"):  # as PyPI says, so that an installer keeps it
            self.send_header("Cache-Control", "max-age=365000000, immutable")
        super().end_headers()

    def do_GET(self):
        if self.path.endswith(".whl"):
            self.server.on_wheel(self.path.rpartition("/")[2])
        super().do_GET()


class LocalIndex:
    """`fetched` has the name of each wheel that was downloaded."""

    def __init__(self, folder):
        self.folder, self.fetched = folder / "served", []
        self.folder.mkdir()
        handler = functools.partial(Handler, directory=self.folder)
        self.server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        self.server.on_wheel = self.fetched.append
        self.server.handle_error = lambda *_: None  # an installer that is stopped hangs up
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        (folder / "bin").mkdir()
        (folder / "bin" / "uv").symlink_to(UV)
        (folder / "bin" / "python3").symlink_to(Path(sys.executable).resolve())
        self.env = {
            "PATH": str(folder / "bin"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "UV_CACHE_DIR": str(folder / "uv"),
            "UV_NO_CONFIG": "1",
            "UV_PYTHON": sys.executable,
            "UV_INDEX_URL": f"{self.url}/simple",
        }

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def list_files(self, folder):
        links = ""
        for path in sorted([*folder.glob("*.whl"), *folder.glob("*.tar.gz")]):
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            metadata = 'data-core-metadata="true"' * (path.suffix == ".whl")
            links += f'<a href="{path.name}#sha256={digest}" {metadata}>{path.name}</a>\n'
        made_up.write(folder / "index.html", links)

    def wheel(self, name, version, files, requires=(), tag=LINUX, index="simple"):
        folder = self.folder / index / name
        folder.mkdir(parents=True, exist_ok=True)
        stem = name.replace("-", "_")
        path = pack.wheel(folder, stem, files, version=version, tag=tag, requires=requires)
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        lines += [f"Requires-Dist: {line}" for line in requires]
        made_up.write(folder / f"{path.name}.metadata", "\n".join(lines) + "\n")
        self.list_files(folder)
        return path

    def source(self, name, version):
        """Building it, even for its metadata, leaves the file `built`."""
        files = {
            "pyproject.toml": '[build-system]\nrequires=[]\nbuild-backend="b"\nbackend-path=["."]',
            "b.py": f"open({str(self.folder / 'built')!r}, 'w')",
        }
        folder, stem = self.folder / "simple" / name, f"{name.replace('-', '_')}-{version}"
        folder.mkdir(parents=True, exist_ok=True)
        with tarfile.open(folder / f"{stem}.tar.gz", "w:gz") as archive:
            for member, text in files.items():
                info = tarfile.TarInfo(f"{stem}/{member}")
                info.size = len(text)
                archive.addfile(info, io.BytesIO(text.encode()))
        self.list_files(folder)
