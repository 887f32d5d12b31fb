"""Locks. Made-up ones are held to the same wheels installed; tests/real does so for real ones."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import made_up
import made_up_archives as pack
from command import document, errors, outcome, refusal, run
from made_up_environment import Environment
from made_up_locks import INDEX, fake_pip, pylock, sha256, wheel_table
from made_up_packages import module, package_files, runtime_wheel

A100 = ("--gpu", "A100", "--driver", "580")
RUNTIME = "nvidia-cuda-runtime-cu12"


def result_of(*arguments, **options):
    (result,) = document("check", *arguments, **options)["results"]
    return result


def wheels_of(result):
    return {wheel["name"]: wheel["facts"] for wheel in result["lock"]["wheels"]}


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    work = tmp_path_factory.mktemp("wheels")
    made = {"runtime": runtime_wheel(work), "empty": Environment(work / "empty").prefix}
    files = package_files(work)
    needy = module(work / "mpi/_C.abi3.so", "sm_80", links=["libmpi.so.40"])
    files["mpi"] = files["old"] | {"demo/_C.abi3.so": needy}
    for case in ("mixed", "old", "guarded", "ctypes", "needy", "version", "bound", "cut", "mpi"):
        (work / case).mkdir(exist_ok=True)
        made[case] = pack.wheel(work / case, "demo", files[case])
    return made


@pytest.mark.parametrize("case", ["mixed", "old", "guarded", "ctypes", "version", "bound", "cut"])
def test_a_lock_is_judged_as_if_installed(wheels, case, tmp_path):
    both = wheels[case], wheels["runtime"]
    machines = ("--gpu", "V100,A100,RTX 5090", "--driver", "575")
    locked = document("check", pylock(tmp_path / "pylock.toml", *both, index=None), *machines)
    installed = document("check", *both, "--into", wheels["empty"], *machines)
    assert [*map(outcome, locked["results"])] == [*map(outcome, installed["results"])]


def test_what_is_left_to_the_system(wheels, tmp_path):
    def judged(*chosen):
        return result_of(pylock(tmp_path / "pylock.toml", *chosen, index=None), *A100)

    with_mpi = judged(wheels["mpi"], wheels["runtime"])
    assert (with_mpi["verdict"], with_mpi["lock"]["system_libraries"]) == ("runs", ["libmpi.so.40"])
    assert outcome(judged(wheels["needy"], wheels["runtime"])) == "fails library-missing"
    assert judged(wheels["needy"])["verdict"] == "unknown"  # the machine may have a toolkit


def test_an_unknown_wheel_gives_its_size_unless_the_rest_decides(wheels, tmp_path):
    lock = pylock(tmp_path / "pylock.toml", wheels["old"])
    lock.write_text(lock.read_text().replace("size = ", "size = 2500000, was = "))
    result = result_of(lock, *A100)
    (finding,) = result["findings"]
    assert (result["verdict"], finding["rule"]) == ("unknown", "wheel-unknown")
    assert "2.5 MB" in finding["fix"]
    text = f"{wheels['old']}\n{wheels['runtime']}\nmystery==1.0\n"
    assert result_of(made_up.write(tmp_path / "r.txt", text), *A100)["verdict"] == "fails"


def test_numpy_and_pure_wheels_are_no_doubt(wheels, tmp_path):
    others = [
        pack.wheel(tmp_path, "numpy", {}, tag="cp312-cp312-manylinux_2_28_x86_64"),
        pack.wheel(tmp_path, "anything", {}, tag="py3-none-any"),
    ]
    lock = pylock(tmp_path / "pylock.toml", wheels["mixed"], wheels["runtime"], index=None)
    lock.write_text(
        lock.read_text() + pylock(tmp_path / "b", *others).read_text().split("\n", 2)[2]
    )
    assert result_of(lock, *A100)["verdict"] == "runs"
    assert "numpy 1.0 has no wheel for Python 3.11" in refusal(
        "check", lock, *A100, "--python", "3.11"
    )


def test_uv_lock_is_walked_by_its_markers(tmp_path):
    def package(name, more="", version="1.0"):
        tags = ("cp312-cp312-win_amd64", "cp311-abi3-manylinux_2_28_x86_64")
        files = [pack.wheel(tmp_path, name, {}, version=version, tag=tag) for tag in tags]
        listed = ", ".join(map(wheel_table, files))
        return f'[[package]]\nname = "{name}"\nversion = "{version}"\nwheels = [{listed}]\n{more}\n'

    text = """version = 1
requires-python = ">=3.11"
[[package]]
name = "app"
source = {editable = "."}
dependencies = [
  {name = "a", extra = ["gpu"]},
  {name = "windows", marker = "sys_platform == 'win32'"},
  {name = "fork", version = "1.0", marker = "python_full_version < '3.12'"},
  {name = "fork", version = "2.0", marker = "python_full_version >= '3.12'"},
]
optional-dependencies = {more = [{name = "unasked"}]}
dev-dependencies = {dev = [{name = "tool"}]}
"""
    text += package("a", 'optional-dependencies = {gpu = [{name = "b"}], x = [{name = "unasked"}]}')
    text += "".join(map(package, ["b", "windows", "fork", "unasked", "tool"]))
    made_up.write(tmp_path / "project" / "uv.lock", text + package("fork", version="2.0"))
    for python, fork in (("3.11", "1.0"), ("3.13", "2.0")):
        listed = result_of(tmp_path / "project", *A100, "--python", python)["lock"]["wheels"]
        found = {wheel["name"]: wheel["version"] for wheel in listed}
        assert found == {"a": "1.0", "b": "1.0", "tool": "1.0", "fork": fork}
    assert "needs Python >=3.11" in refusal("check", tmp_path / "project", *A100, "--python", "3.9")


def test_a_folder_with_binaries_is_judged_by_them_and_by_its_list(tmp_path):
    made_up.write(tmp_path / "requirements.txt", "mystery==1.0\n")
    assert "lock" in result_of(tmp_path, *A100)
    made_up.fatbin(tmp_path / "build" / "k.fatbin", "sm_80")
    results = document("check", tmp_path, *A100)["results"]
    assert [(each["input"], each["verdict"]) for each in results] == [
        (str(tmp_path), "runs"),
        (str(tmp_path / "requirements.txt"), "unknown"),
    ]
    made_up.write(tmp_path / "requirements.txt", "numpy\n")
    assert result_of(tmp_path, *A100)["verdict"] == "runs"


PIN = f"{RUNTIME}==12.8.90"
SPELLINGS = {
    "crlf": f"\ufeff# pins\r\n\r\n{PIN}  # why\r\n".encode(),
    "utf-16": f"{PIN}\r\n".encode("utf-16"),
    "name": "NVIDIA_cuda.Runtime-cu12 == 12.8.90\n",
    "continued": f"{RUNTIME}\\\n==12.8.90 \\\n  ; sys_platform == 'linux'\n",
    "other platform": f"{PIN}\nmystery ; sys_platform == 'win32'\n",
    "included": "--prefer-binary\n-r sub/more.txt\n-r list.txt\n",
    "constrained": f"-c sub/more.txt\n{RUNTIME}\n",
    "pip list": f"Package Version\n---- ----\n{RUNTIME}  12.8.90\nnumpy 2.0.0\n\n[notice]\n",
    "quoted": f"It fails here:\n```\n> {PIN}\n```\nAny idea?\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_ways_to_write_one_list(spelling, tmp_path):
    made_up.write(tmp_path / "sub" / "more.txt", PIN)
    path = made_up.write(tmp_path / "list.txt", SPELLINGS[spelling])
    assert wheels_of(result_of(path, *A100)) == {RUNTIME: "catalogue"}


def test_a_pipe_and_a_bug_report(tmp_path):
    assert wheels_of(result_of("-", *A100, input=f"{PIN}\n")) == {RUNTIME: "catalogue"}
    report = """Collecting environment information...
PyTorch version: 2.8.0+cu128
Python version: 3.11.9 (main, Apr 19 2024) [GCC 11.2.0] (64-bit runtime)
GPU models and configuration: GPU 0: NVIDIA GeForce GTX 1080
Nvidia driver version: 570.86.15
Versions of relevant libraries:
[pip3] numpy==2.1.0
[pip3] torch==2.8.0
[conda] Could not collect
"""
    result = result_of(made_up.write(tmp_path / "report", report))
    assert (result["gpu"]["arch"], result["lock"]["python"]) == ("sm_61", "3.11")
    found = wheels_of(result)
    assert (found["torch"], found["nvidia-cudnn-cu12"]) == ("stand-in", "catalogue")
    # torch's own arch list has sm_60 up to 2.7.1.
    assert result["verdict"] == "fails"
    assert any("torch==2.7.1" in finding["fix"] for finding in errors(result))


@pytest.mark.parametrize(
    ("version", "cuda", "verdict"),
    [("2.8.0+cpu", "None", "cpu-only"), ("2.8.0", "12.9", "unknown")],
)
def test_a_report_of_another_build_is_not_taken_for_pypis(version, cuda, verdict):
    report = (
        f"PyTorch version: {version}\nCUDA used to build PyTorch: {cuda}\n[pip3] torch==2.8.0\n"
    )
    assert result_of("-", *A100, input=report)["verdict"] == verdict


def test_triton_does_not_decide_beside_an_unread_torch():
    pins = "torch==2.6.0+cu118\ntriton==3.2.0\n"
    assert result_of("-", "--gpu", "GTX 1080", input=pins)["verdict"] == "unknown"


def test_a_system_library_does_not_stand_in_for_torchs_symbols():
    """Installed, this pair raises at import, as tests/real/cases shows."""
    result = result_of("-", *A100, input="torch==2.9.1\ntorchaudio==2.8.0\n")
    assert outcome(result) == "fails symbol-missing"


@pytest.mark.parametrize(
    "text",
    [
        f"{PIN} --hash=sha256:{'0' * 64}",
        f"{RUNTIME}==12.8.90+other",
        f"--extra-index-url https://example.invalid/whl/cu126\n{PIN}",
        f"{RUNTIME} @ git+https://example.invalid/r.git",
    ],
)
def test_another_build_is_not_taken_for_the_catalogues(text, tmp_path):
    result = result_of(made_up.write(tmp_path / "requirements.txt", text), *A100)
    assert (result["verdict"], wheels_of(result)) == ("unknown", {RUNTIME: "unknown"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("requirements.txt", "torch==2.10.0\ntorch<2.8\n", "has both torch 2.10.0 and torch<2.8"),
        ("requirements.txt", "a==1\n\nb=1\n", "line 3: is not a requirement: b=1"),
        ("requirements.txt", "a==1\nA==2\n", "has both a 1 and a 2"),
        ("requirements.txt", "-r absent.txt\n", "absent.txt: No such file"),
        ("requirements.txt", "--frobnicate\n", "line 1: has an option"),
        ("requirements.txt", "", "lists no packages"),
        ("pylock.toml", 'lock-version = "1.0"\n[[packages]\n', "line 2"),
        ("pylock.toml", 'lock-version = "2.0"\n', "needs a later gpuvet"),
        (
            "pylock.toml",
            'lock-version = "1.0"\n[[packages]]\nname="a"\nwheels=[{}]',
            "a: has a wheel",
        ),
        (
            "poetry.lock",
            '[[package]]\nname = "a"\n',
            "is not a pylock.toml, uv.lock or poetry.lock",
        ),
    ],
)
def test_bad_locks(name, text, message, tmp_path):
    assert message in refusal("check", made_up.write(tmp_path / name, text), *A100)


def test_resolving_needs_uv(wheels, tmp_path):
    lock = made_up.write(tmp_path / "requirements.txt", "demo\n")
    env = fake_pip(tmp_path, wheels["old"])
    assert "needs uv" in refusal("check", lock, *A100, "--download", env=env)
    assert "needs uv" in refusal("pick", "demo", *A100, "--download", env=env)


SECRET_INDEX = INDEX.replace("://", "://me:hunter2@")


def test_downloads_are_kept_as_facts_even_when_runs_overlap(wheels, tmp_path):
    env = fake_pip(tmp_path, wheels["old"])
    lock = pylock(tmp_path / "pylock.toml", wheels["old"], index=SECRET_INDEX)
    assert result_of(lock, *A100, env=env)["verdict"] == "unknown"
    assert not (tmp_path / "pip.log").exists()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(result_of, lock, *A100, "--download", env=env) for _ in range(4)]
    assert {outcome(each.result()) for each in runs} == {"fails no-kernel-image"}
    log = (tmp_path / "pip.log").read_text()
    assert "--only-binary=:all:" in log
    (kept,) = (tmp_path / "cache").glob("gpuvet/*/*")
    assert json.loads(kept.read_text())["sha256"] == sha256(wheels["old"])
    assert "hunter2" not in log + kept.read_text()
    assert wheels_of(result_of(lock, *A100, "--download", env=env)) == {"demo": "read"}
    # PyPI may have another file under that name.
    freeze = made_up.write(tmp_path / "freeze", "Demo==1.0\n")
    assert wheels_of(result_of(freeze, *A100, env=env)) == {"demo": "unknown"}
    assert (tmp_path / "pip.log").read_text() == log

    # What a killed run or a power cut leaves.
    left = made_up.write(kept.parent / "work-abcdef" / "part.whl", "")
    kept.write_text(kept.read_text()[:200])
    assert result_of(lock, *A100, env=env)["verdict"] == "unknown"
    assert result_of(lock, *A100, "--download", env=env)["verdict"] == "fails"
    assert not left.parent.exists()


def test_a_wrong_hash_and_a_failed_download(wheels, tmp_path):
    lock = pylock(tmp_path / "pylock.toml", wheels["old"], index=SECRET_INDEX)
    said = refusal("check", lock, *A100, "--download", env=fake_pip(tmp_path, wheels["mixed"]))
    assert "demo 1.0: the hash of its wheel differs" in said
    said = refusal("check", lock, *A100, "--download", env=fake_pip(tmp_path, wheels["old"], 1))
    assert "demo 1.0: could not be downloaded: pip failed: ERROR: no route to" in said
    assert "hunter2" not in said
    assert not [*(tmp_path / "cache").glob("gpuvet/*/*")]
    local = pylock(tmp_path / "pylock.toml", wheels["old"], index=None, digest="0" * 64)
    assert "hash of its wheel differs" in refusal("check", local, *A100)


def test_credentials_are_never_shown(tmp_path):
    for line in (f"git+{SECRET_INDEX}/a.git", f"a b {SECRET_INDEX}", f"a @ {SECRET_INDEX}/a.zip"):
        process = run("check", made_up.write(tmp_path / "requirements.txt", line), *A100, "--json")
        assert process.returncode in (2, 3)
        assert "hunter2" not in process.stdout + process.stderr


@pytest.mark.parametrize(
    ("module", "expected"), [("functional_tensor", "fails module-missing"), ("functional", "runs")]
)
def test_a_module_that_a_catalogued_wheel_lacks(tmp_path, module, expected):
    """torchvision 0.17 removed functional_tensor, which basicsr imports."""
    files = {"app/__init__.py": f"import torchvision.transforms.{module}\n"}
    wheel = pack.wheel(tmp_path, "app", files, requires=["torchvision"])
    listed = made_up.write(tmp_path / "list.txt", f"torch==2.9.1\ntorchvision==0.24.1\n{wheel}\n")
    arguments = ["check", listed, "--gpu", "H100", "--driver", "580"]
    assert outcome(document(*arguments)["results"][0]) == expected
    assert "catalogued wheels were not checked" in " ".join(run(*arguments).stdout.split())
