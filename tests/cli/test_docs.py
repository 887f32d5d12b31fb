"""The docs' examples are true."""

import re
import shlex
import subprocess
from pathlib import Path

from command import GPUVET, ROOT, run


def test_readme_shows_real_output():
    text = (ROOT / "README.md").read_text()
    ((command, shown),) = re.findall(r"\$ gpuvet (check examples/.*)\n((?:.*\n)*?)```", text)
    assert run(*shlex.split(command), cwd=ROOT).stdout == shown


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    listed = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in listed] == []


def test_library_example(tmp_path):
    (source,) = re.findall(r"```c\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    build = Path(GPUVET).parent
    is_sanitized = b"__asan_init" in (build / "libgpuvet.so").read_bytes()
    options = [f"-I{ROOT}/include", f"-L{build}", f"-Wl,-rpath,{build}", "-lgpuvet"]
    options += ["-fsanitize=address,undefined"] if is_sanitized else []
    command = ["cc", "-Wall", "-Werror", "-o", tmp_path / "example", "-xc", "-", *options]
    subprocess.run(command, input=source, text=True, check=True)
    assert (
        subprocess.check_output([tmp_path / "example", ROOT / "examples/saxpy.fatbin"]) == b"runs\n"
    )
