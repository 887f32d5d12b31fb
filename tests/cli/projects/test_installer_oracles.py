"""What gpuvet takes a project to install is what uv and pip themselves say."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import made_up
import made_up_archives as pack
from command import ROOT, document, run

UV = shutil.which("uv", path=f"{ROOT}/build/tools/bin:{os.environ['PATH']}")
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}.{sys.version_info.micro}"
MACHINE = ("--gpu", "A100", "--driver", "580", "--python", PYTHON)
NAMES = ["base", "fast", "slow", "tool", "lint", "inner", "windows", "ops", "wrap"]
APP = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n'
GROUPS = '[dependency-groups]\ndev = ["tool"]\nlint = ["lint"]\n'
MEMBER = '[project]\nname = "member"\nversion = "1"\ndependencies = ["inner"]\n'

# Each has its files, and the options to try it with.
PROJECTS = {
    "extras": (
        APP
        + """dependencies = ["base", "windows; sys_platform == 'win32'"]
[project.optional-dependencies]
Fast_GPU = ["fast"]
slow = ["slow"]
all = ["app[fast-gpu]", "inner"]
"""
        + GROUPS,
        ["", "--extra fast.gpu", "--extra all", "--extra slow --group lint"],
    ),
    "default groups": (
        APP + GROUPS + 'both = [{include-group = "lint"}, "slow"]\n'
        '[tool.uv]\ndefault-groups = ["both"]\n',
        ["", "--group dev"],
    ),
    "an override that removes": (
        APP + 'dependencies = ["base", "slow"]\n'
        "[tool.uv]\noverride-dependencies = [\"slow; sys_platform == 'never'\"]\n",
        [""],
    ),
    "all groups": (APP + GROUPS + '[tool.uv]\ndefault-groups = "all"\n', [""]),
    "conflicting groups": (
        APP
        + """dependencies = ["wrap", "ops"]
[dependency-groups]
dev = ["ops==1.0"]
new = ["ops==2.0"]
[tool.uv]
conflicts = [[{group = "dev"}, {group = "new"}]]
""",
        ["", "--group new"],
    ),
    "conflicting extras": (
        APP
        + """dependencies = ["wrap", "ops"]
[project.optional-dependencies]
old = ["ops==1.0"]
new = ["ops==2.0"]
[tool.uv]
conflicts = [[{extra = "old"}, {extra = "new"}]]
""",
        ["--extra old", "--extra new", "--extra old --extra new", "--extra absent"],
    ),
    "a fork on a patch release": (
        APP.replace(">=3.9", f">=3.9,<={PYTHON}")
        + f"""dependencies = ["ops==1.0; python_full_version < '{PYTHON}'",
                "ops==2.0; python_full_version >= '{PYTHON}'"]\n""",
        [""],
    ),
    "a workspace": (
        APP
        + """dependencies = ["base", "member"]
[tool.uv.workspace]
members = ["packages/*"]
[tool.uv.sources]
member = {
  workspace = true,
}
""",
        [""],
    ),
    "a workspace with no project at its root": (
        '[tool.uv.workspace]\nmembers = ["packages/*"]\n' + GROUPS,
        [""],
    ),
}


def selected(*arguments, **options):
    """None if gpuvet refuses."""
    if run("check", *arguments, *MACHINE, **options).returncode == 2:
        return None
    (result,) = document("check", *arguments, *MACHINE, **options)["results"]
    return {wheel["name"]: wheel["version"] for wheel in result["lock"]["wheels"]}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    for name in NAMES:
        requires = {"requires": ["ops"]} if name == "wrap" else {}
        pack.wheel(folder, name, {}, tag="py3-none-any", **requires)
    pack.wheel(folder, "ops", {}, tag="py3-none-any", version="2.0")
    return folder


def uv(folder, index, *arguments):
    variables = {"UV_CACHE_DIR": str(index.parent / "cache"), "UV_PYTHON": sys.executable}
    variables |= {"UV_OFFLINE": "1", "UV_NO_SYSTEM_CONFIG": "1", "HOME": str(folder)}
    command = [UV, *arguments, "--no-index", "--find-links", index]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


def synced(folder, index, *options):
    done = uv(folder, index, "sync", "--dry-run", *options)
    return None if done.returncode else dict(re.findall(r"^ \+ (\S+)==(\S+)$", done.stderr, re.M))


@pytest.mark.parametrize("case", PROJECTS)
def test_a_project_and_its_lock_install_what_uv_syncs(case, index, tmp_path):
    text, choices = PROJECTS[case]
    made_up.write(tmp_path / "pyproject.toml", text)
    member = made_up.write(tmp_path / "packages/member/pyproject.toml", MEMBER).parent
    locking = uv(tmp_path, index, "lock")
    assert locking.returncode == 0, locking.stderr
    for choice in map(str.split, choices):
        expected = synced(tmp_path, index, *choice)
        assert expected != {}
        assert selected(tmp_path, *choice) == expected, choice
        # Offline, only a pin tells the version of a release that gpuvet has not seen.
        declared = selected(tmp_path / "pyproject.toml", *choice)
        assert (declared and declared.keys()) == (expected and expected.keys()), choice
        assert all(version in (None, expected[name]) for name, version in (declared or {}).items())
    if "workspace" in case:
        assert selected(member) == synced(member, index)


PIP_PARSER = """
import json, sys
from pip._internal.req.constructors import install_req_from_parsed_requirement as parse
from pip._internal.req.req_file import parse_requirements

def names(path):
    try:
        listed = [parse(line) for line in parse_requirements(path, session=None)]
        asked = [each for each in listed if each.match_markers() and not each.constraint]
        return sorted(each.name or "?" for each in asked)
    except Exception:
        return None

print(json.dumps([names(path) for path in sys.argv[1:]]))
"""
WHEEL = "https://example.invalid/ops-1.0-py3-none-linux_x86_64.whl"
LINES = [
    "ops==${VERSION}",
    "ops>=1,<3 ; python_version >= '3'\nfast ; os_name == 'nt'",
    f"{WHEEL} ; sys_platform == 'win32'\nfast",
    f"{WHEEL}; sys_platform == 'linux'",
    f"ops[a,b] @ {WHEEL} ; sys_platform == 'linux'",
    "--pre --extra-index https://example.invalid/simple\nops",
    "--index=https://example.invalid/simple --trusted-host example.invalid\nops",
    "--pypi-url 'https://example.invalid/simple'\nops",
    "--no-binary :none: --prefer-binary\nops",
    "--no\nops",
    "--index-url\nops",
    "ops==1.0 -C key=value --config-settings other=value",
    f"ops==1.0 \\\n --hash=sha256:{'0' * 64} \\\n --hash sha256:{'1' * 64}",
    "-rmore.txt\nops",
    "--requirement=more.txt",
    "-c more.txt\nops",
    "sub/kernels",
    "-e ./sub/kernels",
    "ops @ git+https://example.invalid/a.git@v1#subdirectory=b",
    "-e git+https://example.invalid/a.git@v1#egg=ops",
    "ops=1.0",
    "ops fast",
    "ops==1.0 # a comment",
]


def test_a_requirements_file_lists_what_pip_parses(tmp_path):
    made_up.write(tmp_path / "more.txt", "slow==1.0\n")
    made_up.write(tmp_path / "sub/kernels/setup.py", "")
    paths = [made_up.write(tmp_path / f"requirements{n}.txt", t) for n, t in enumerate(LINES)]
    options = {"cwd": tmp_path, "env": {"VERSION": "1.0"}}
    parser = [Path(UV).with_name("python"), "-c", PIP_PARSER, *paths]
    answers = json.loads(subprocess.check_output(parser, **options))
    assert 3 < answers.count(None) < 8
    for text, path, expected in zip(LINES, paths, answers):
        found = selected(path, **options)
        names = found and sorted("?" if "/" in name else name for name in found)
        assert names == expected, text
