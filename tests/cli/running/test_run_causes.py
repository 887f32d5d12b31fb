"""`gpuvet run` on programs that really fail, each for a cause that the test has planted."""

import contextlib
import glob
import json
import os
import pty
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import installed
import made_up
import mock_driver
import python_package
from command import GPUVET, document, run
from made_up import calls_source
from made_up_environment import runpath
from traced import A100, Venv, trace, variables

BASE = """
class Model:
    def fit(self, data): pass
def make(size): pass
def check(): raise RuntimeError("CUDA error: no kernel image is available for execution")
def refuse(): raise ValueError("`old` has been removed")
def divide(): return 1 / 0
"""
USER = """
import base
from base import (
    Model,
)
def call(): base.make(1, old=2)
def method(): base.Model().fit(1, 2)
def attribute(): Model.gone
def name(): from base import gone
def module(): import base.gone
def absent(): import yaml_absent
def known(): import sklearn
def version(): raise ImportError("user needs Base 1.4 or less")
def program(): __import__("subprocess").run(["ffmpeg-absent"])
def upgrade(): raise ValueError("unknown model; try `pip install --upgrade base`")
def removed(): base.refuse()
def between(): base.divide()
def memory(): raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
def wrapped():
    try: name()
    except ImportError as error: raise RuntimeError("could not start") from error
"""
SWALLOWS = "try:\n    from . import _C\nexcept ImportError:\n    pass\n"
ONE_GPU = [mock_driver.Gpu("NVIDIA A100-SXM4-40GB", 80, "0000:07:00.0", mock_driver.uuid(1))]
CRASH = "void abort(void); void boom(void) { %s; }"


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    venv = Venv(tmp_path_factory.mktemp("run"))
    broken = {"source": calls_source("absent_function")}
    venv.package("base", "2.0", BASE)
    venv.package("user", "1.0", USER, requires=["base<2"])
    files = [
        venv.module("demo/_C", "sm_80"),
        venv.module("demo/_old", "sm_70"),
        venv.module("demo/_broken", "sm_80", **broken),
    ]
    venv.package("demo", "1.0", "from . import _C", *files)
    venv.package("quiet", "1.0", SWALLOWS, venv.module("quiet/_C", "sm_80", **broken))
    venv.package("plain", "1.0", SWALLOWS, venv.module("plain/_C", **broken))
    hook = [venv.text("hook.pth", "import unused_hook"), venv.text("unused_hook.py", "")]
    venv.package("unused", "1.0", "from . import _C", venv.module("unused/_C", "sm_70"), *hook)
    venv.package("native", "3.0", "", venv.library("native/libn.so", source=CRASH % "abort()"))
    at_load = "void boom(void); __attribute__((constructor)) void go(void) { boom(); puts(0); }"
    module = venv.module(
        "caller/_C",
        source=at_load,
        flags=[venv.site / "native/libn.so", *runpath(venv.site / "native")],
    )
    venv.package("caller", "4.0", "from . import _C", module)
    return venv


LACKS = "user 1.0 uses base.gone, a name that base 2.0 lacks"


@pytest.mark.parametrize(
    ("function", "rule", "message"),
    [
        (
            "call",
            "name-missing",
            "user 1.0 calls make() with arguments that base 2.0 does not take",
        ),
        ("method", "name-missing", "fit() with arguments that base 2.0 does not take"),
        ("attribute", "name-missing", "user 1.0 uses Model.gone, a name that base 2.0 lacks"),
        ("name", "name-missing", LACKS),
        ("wrapped", "name-missing", LACKS),
        ("module", "module-missing", "user 1.0 imports base.gone, which base 2.0 lacks"),
        ("absent", "module-missing", "user 1.0 imports yaml_absent, which is not installed"),
        ("version", "package-mismatch", "user 1.0 does not work with base 2.0"),
        ("program", "program-failed", "user 1.0 starts 'ffmpeg-absent', which is absent"),
        ("removed", "package-mismatch", "user 1.0 does not work with base 2.0"),
        ("upgrade", "package-mismatch", "user 1.0 does not work with base 2.0"),
        ("between", "program-failed", "base 2.0 raised the error when user 1.0 called it"),
    ],
)
def test_an_exception_between_two_packages_names_both(venv, function, rule, message):
    done = venv.run(f"import user; user.{function}()")
    assert done.cause[:2] == (rule, "user") and message in done.cause[2]
    assert done.findings[0]["observed"] and done.status == done.report["status"] == 1
    assert ("base<2" in done.findings[0]["fix"]) == (
        function not in ("absent", "program", "upgrade")
    )
    assert ("gpuvet fix --download" in done.stderr) == (function == "upgrade")


@pytest.mark.parametrize(
    "code",
    [
        "int('x')",
        "base.divide()",
        "base.make()",
        "base.Model().misspelt",
        "user.memory()",
        "raise SystemExit(42)",
        "try: user.name()\nexcept ImportError as e: import logging; logging.warning(e)\nexit(1)",
        "try: user.name()\nexcept ImportError: import logging; logging.exception('')\nassert 0",
        "try: user.name()\nexcept ImportError: import traceback; traceback.print_exc()\n{}['key']",
    ],
)
def test_the_programs_own_error_blames_no_package(venv, code):
    done = venv.run(f"import demo, base, user\n{code}")
    assert (done.cause[1], done.errors, done.report["verdict"]) == (None, [], "runs")
    assert f"ended with status {done.status}" in done.stderr


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("/x/libgraph_pybase_2.0.so", "graphs 1.0 does not work with base 2.0"),
        ("/base-2.0/libgraph_pybase_2.01.so", "graphs 1.0 raises an error when it is imported"),
    ],
)
def test_a_file_that_is_named_after_another_packages_release(venv, file, message):
    venv.package("graphs", "1.0", f"raise FileNotFoundError('Nothing is at {file}')")
    assert venv.run("import graphs").cause[2] == message


def test_source_for_another_python(venv):
    venv.package("future", "9.0", "def f<T>(): pass")
    release = ".".join(map(str, sys.version_info[:2]))
    assert venv.run("import future").cause[2] == f"future 9.0 does not work with Python {release}"


WORKER = """
import multiprocessing, sys, threading, user
def work(): user.name()
if __name__ == "__main__":
    {}
"""


@pytest.mark.parametrize(
    "start",
    [
        "p = multiprocessing.get_context('fork').Process(target=work); p.start(); exit(1)",
        "multiprocessing.get_context('spawn').Pool(1).apply(work)",
        "t = threading.Thread(target=work); t.start(); t.join(); raise RuntimeError('it died')",
        "import subprocess; subprocess.run([sys.executable, '-c', 'import user; user.name()'], "
        "capture_output=True, check=True)",
        "try: work()\n    except ImportError: sys.exit(3)",
    ],
    ids=["fork", "pool", "thread", "child", "caught"],
)
def test_workers_threads_and_children_are_seen_without_their_output(venv, start):
    script = made_up.write(venv.home / "workers.py", WORKER.format(start))
    done = trace(venv.home, "sh", "-c", f"{venv.python} -B {script} 2>/dev/null")
    assert done.cause == ("name-missing", "user", LACKS)


def test_a_worker_that_dies_of_a_package_is_reported_whatever_the_status(venv):
    done = venv.run(WORKER.format("threading.Thread(target=work).start()"))
    assert (done.status, done.cause[2]) == (0, LACKS)
    probe = "import subprocess, sys; subprocess.run([sys.executable, '-c', 'import absent'])"
    assert not venv.run(probe).report["has_problem"]


def test_a_file_that_really_loaded_counts_and_an_unused_package_does_not(venv):
    healthy = venv.run("import demo, plain")
    assert (healthy.report["verdict"], healthy.stderr) == ("runs", "")
    done = venv.run("import importlib; importlib.import_module('demo._' + 'dlo'[::-1])")
    assert done.status == 0 and done.cause[:2] == ("no-kernel-image", "demo")
    assert not done.findings[0]["observed"]


def test_a_load_that_fails_gets_its_cause_from_the_bytes(venv):
    (error,) = venv.run("import demo._broken").errors
    assert (error["rule"], error["package"], error["observed"]) == ("symbol-missing", "demo", True)
    assert "absent_function" in error["message"]


def test_the_status_is_the_commands_even_if_judging_fails(venv):
    done = venv.run("import demo; exit(7)", options=(*A100, "--package", "misspelt"))
    assert (done.status, done.report["verdict"], done.report["has_problem"]) == (7, "unknown", True)
    said = " ".join(done.stderr.split())
    assert "could not be judged" in said and "no package named misspelt" in said


def test_a_damaged_module(venv):
    module = venv.module("cut/_x1", "sm_80")
    venv.package("cut", "1.0", "", module)
    for size in (0, 3000):
        module.write_bytes(venv.module("cut/_x1", "sm_80").read_bytes()[:size])
        assert venv.run("__import__('cut._x' + '1')").cause[:2] == ("file-damaged", "cut")


def test_a_silent_fall_back_is_reported_and_can_be_waived(venv):
    done = venv.run("import quiet")
    assert done.status == 0 and done.cause[:2] == ("symbol-missing", "quiet")
    assert done.errors[0]["observed"] and "absent_function" in done.stderr
    assert venv.run("import quiet", options=(*A100, "--ignore=symbol-missing:quiet")).stderr == ""


def test_a_library_that_really_loaded_is_not_missing(tmp_path):
    venv = Venv(tmp_path)
    hidden = made_up.library(tmp_path / "hidden/libcudart.so.12")
    venv.package(
        "demo", "1", "from . import _C", venv.module("demo/_C", "sm_80", links=[hidden.name])
    )
    assert venv.check()["verdict"] == "fails"
    done = venv.run(f"import ctypes; ctypes.CDLL('{hidden}'); import demo")
    assert (done.status, done.report["verdict"]) == (0, "runs")
    (error,) = venv.run("import demo").errors
    assert "libcudart.so.12" in error["message"] and error["observed"]


def test_an_abort_names_the_packages_on_the_stack(venv):
    done = venv.run("import caller")
    assert (done.status, done.report["signal"], done.cause[0]) == (-6, 6, "crash")
    assert "native 3.0 aborts in libn.so, called by caller 4.0" in done.cause[2]


def test_a_crash_between_packages_whose_pin_is_broken_gets_that_cause(tmp_path):
    venv = Venv(tmp_path)
    library = venv.library("torch/lib/libtorch_cpu.so", source=CRASH % "abort()")
    venv.package("torch", "2.9.1", "", library)
    at_load = "void boom(void); __attribute__((constructor)) void go(void) { boom(); puts(0); }"
    flags = [library, *runpath(library.parent)]
    module = venv.module("vision/_C", "sm_80", source=at_load, flags=flags)
    venv.package("vision", "0.23", "from . import _C", module, requires=["torch==2.8.0"])
    done = venv.run("import vision")
    assert (done.status, done.cause[:2]) == (-6, ("package-mismatch", "vision"))
    assert len(done.errors) == 1 and done.errors[0]["observed"]


@pytest.mark.parametrize("end", ["os.abort()", "os._exit(1)"])
@pytest.mark.parametrize(
    ("value", "fix"),
    [("--gone=true", "unset XLA_FLAGS"), ("--kept --gone=true", "export XLA_FLAGS=--kept")],
)
def test_an_error_that_quotes_a_variable_blames_that_part_of_it(venv, end, value, fix):
    line = "2025-01-02 09:26:59.7: F xla/flags.cc:234] Unknown flag in XLA_FLAGS: --gone=true"
    code = f"import os; os.write(2, b'{line}'); {end}"
    done = venv.run(code, env={"XLA_FLAGS": value})
    assert "refuses --gone=true in the variable XLA_FLAGS" in done.cause[2]
    assert done.errors[0]["fix"] == fix
    assert "refuses" not in venv.run(code, env={"XLA_FLAGS": "--kept"}).cause[2]


def test_an_extension_that_did_not_load_counts_if_the_program_died_in_its_package(tmp_path):
    venv = Venv(tmp_path)
    library = venv.library("torch/lib/libtorch_cpu.so")
    venv.package("torch", "2.9.1", "def register(): raise RuntimeError('no operator')", library)
    flags = ["-Wl,--no-as-needed", library, *runpath(library.parent)]
    module = venv.module("vision/_C", "sm_80", source=calls_source("absent_function"), flags=flags)
    source = f"import os, torch\n{SWALLOWS}if 'REGISTERS' in os.environ: torch.register()"
    venv.package("vision", "0.20", source, module)
    assert not venv.run("__import__('vision')").errors
    done = venv.run("import vision", env={"REGISTERS": "1"})
    assert done.cause[:2] == ("symbol-missing", "vision") and "only some" not in done.cause[2]


def test_a_name_that_a_namespace_lacks_is_a_module(tmp_path):
    venv = Venv(tmp_path)
    venv.package("cuda-python", "13.0", "", venv.text("cuda/bindings/__init__.py", ""))
    done = venv.run("from cuda import cudart")
    assert done.cause[2] == "the program imports cuda.cudart, which cuda-python 13.0 lacks"
    assert "cuda-python<13" in done.errors[0]["fix"]
    assert "cuda.other, which is not installed" in venv.run("from cuda import other").cause[2]
    assert venv.run("from sys import other").cause[0] == "name-missing"


def test_a_program_that_is_not_python(tmp_path):
    library = made_up.library(tmp_path / "lib/libk.so", "sm_70", source="int k() { return 0; }")
    source = "int k(); int main() { return k(); }"
    program = made_up.compile_c(tmp_path / "app", source, f"-L{library.parent}", "-lk")
    done = trace(tmp_path, "sh", "-c", f"{program}; exit $?")
    assert (done.status, done.cause[0], done.errors[0]["observed"]) == (
        127,
        "library-missing",
        True,
    )
    done = trace(tmp_path, "sh", "-c", f"LD_LIBRARY_PATH={library.parent} {program}")
    assert (done.status, [error["rule"] for error in done.errors]) == (0, ["no-kernel-image"])


@pytest.mark.parametrize("redirection", ["", "2>log"])
def test_a_compilers_error_names_the_package_that_was_being_built(tmp_path, redirection):
    made_up.write(tmp_path / "k.c", "int f(void) { return cuCtxCreate_v9; }")
    build = "cc -c k.c || { echo '  ERROR: Failed building wheel for pycuda' >&2; exit 1; }"
    command = f'{GPUVET} run --gpu A100 -o r.json -- sh -c "{build}" {redirection}'
    subprocess.run(command, shell=True, cwd=tmp_path, env=variables(tmp_path), capture_output=True)
    finding = json.loads((tmp_path / "r.json").read_text())["results"][0]["findings"][0]
    assert (finding["rule"], finding["package"]) == ("build-failed", "pycuda")
    assert "cuCtxCreate_v9" in json.dumps(finding["evidence"])


@pytest.mark.parametrize("source", ["flash_attn", "from file:///x-1/flash_attn-2.8.0.post2.tar.gz"])
def test_a_setup_script_that_fails_names_its_package(venv, source):
    end = f"× Encountered error while generating package metadata.\n╰─> {source}\n"
    printed = f"OSError: CUDA_HOME environment variable is not set.\n{end}"
    done = venv.run(f"import os; os.write(2, {printed.encode()}); os._exit(1)")
    assert done.cause[:2] == ("compiler-missing", "flash_attn")


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    mock_driver.build(folder)
    return folder


def test_on_this_machine(venv, driver):
    def on(gpus, code, **settings):
        return venv.run(code, options=(), env=mock_driver.environment(driver, gpus, **settings))

    assert on(ONE_GPU, "import demo", seen=[], CUDA_VISIBLE_DEVICES="").stderr == ""
    done = on([], "import demo; raise RuntimeError('No CUDA GPUs are available')")
    assert [(error["rule"], error["package"]) for error in done.errors] == [("no-gpu", None)]
    assert on(ONE_GPU, "import demo").stderr == ""
    hidden = on(ONE_GPU, "import demo", seen=[], CUDA_VISIBLE_DEVICES="3")
    assert hidden.status == 0 and "hides every GPU" in hidden.stderr
    (error,) = on(ONE_GPU, "import unused, base; base.check()").errors
    assert (error["rule"], error["package"], error["observed"]) == (
        "no-kernel-image",
        "unused",
        True,
    )


def test_a_healthy_run_skips_the_reading_only_where_it_could_find_nothing(venv, driver):
    def report(code, env):
        command = ["run", venv.python, "-B", "-c", code]
        return run(*command, env=variables(venv.home, **env)).stderr

    gpu = mock_driver.environment(driver, ONE_GPU)
    assert report("import json", gpu) == report("import demo", gpu) == ""
    assert "no code for sm_80" in report("import unused", gpu)
    assert "absent_function" in report("import quiet", {"CUDA_VISIBLE_DEVICES": ""})


def test_with_no_command(tmp_path, driver):
    venv = Venv(tmp_path)
    venv.package("demo", "1.0", "from . import _C", venv.module("demo/_C", "sm_80"))
    profile = {"name": "demo", "packages": ["demo"], "sources": ["a test"]}
    options = ["run", "--env", venv.prefix, "--profiles", tmp_path / "profiles"]
    here = variables(tmp_path, **mock_driver.environment(driver, ONE_GPU))
    for lines, verdict in ((["import demo"], "runs"), (["assert 1 == 2"], "fails")):
        made_up.write(tmp_path / "profiles/d.json", json.dumps({**profile, "computation": lines}))
        answer = document(*options, env=here)
        assert answer["verdict"] == verdict
        assert [(i["module"], i["computed"]) for i in answer["imports"]] == [("demo", True)]
    venv.package("app", "1.0", "__import__('ab' + 'sent')", requires=["demo"])
    venv.package("tool", "1.0", "raise SystemExit(1)")
    text = run(*options, *A100, env=variables(tmp_path)).stdout
    assert "app 1.0 imports absent" in text and "Nothing ran on a GPU" in text
    assert "tool" not in text


def test_the_other_formats_and_the_python_function(venv, tmp_path):
    command = [venv.python, "-B", "-c", "import user; user.name()"]
    for name in ("markdown", "html", "sarif", "junit"):
        run(
            "run", *A100, "--format", name, "-o", tmp_path / name, *command, env=variables(tmp_path)
        )
        assert "base.gone" in (tmp_path / name).read_text()
    assert ElementTree.parse(tmp_path / "junit").find(".//failure") is not None
    gpuvet = python_package.imported_from(python_package.install(tmp_path / "package"))
    result = gpuvet.run(command, gpu="A100")
    assert (result.ok, result.status, result.results[0].findings[0].message) == (False, 1, LACKS)
    assert gpuvet.run(["sh", "-c", '[ -z "$_GPUVET_FOR_PYTHON" ]'], gpu="A100").status == 0


@pytest.mark.parametrize(
    ("code", "heading", "cause"),
    [
        ("pass", None, None),
        ("1 / 0", "the command ended with status 1", "the program's own code raised the error"),
        ("import demo; 1 / 0", "the command ended with status 1", "own code raised the error"),
        (None, "command not found", "command not found"),
    ],
)
def test_each_format_fails_exactly_when_the_run_has_a_problem(venv, tmp_path, code, heading, cause):
    command = [venv.python, "-B", "-c", code] if code else ["absent-program"]
    texts = {}
    for name in ("markdown", "html", "sarif", "junit"):
        report = tmp_path / name
        options = [*A100, "--format", name, "-o", report]
        subprocess.run([GPUVET, "run", *options, *command], env=variables(tmp_path))
        texts[name] = report.read_text()
    failure = ElementTree.fromstring(texts["junit"]).find(".//failure")
    levels = {alert["level"] for alert in json.loads(texts["sarif"])["runs"][0]["results"]}
    assert (failure is not None, "error" in levels) == (bool(cause), bool(cause))
    assert not any("no package in" in text for text in texts.values())  # demo uses a GPU
    if cause:
        assert cause in failure.get("message") and cause in texts["markdown"]
        assert heading in texts["markdown"].splitlines()[0]
        assert heading in texts["html"].partition("<h1>")[2].partition("</h1>")[0]


@pytest.mark.parametrize("function", ["call", "attribute", "name", "wrapped", "module", "version"])
def test_explain_gives_the_same_cause_for_the_pasted_traceback(venv, function):
    done = venv.run(f"import user; user.{function}()")
    printed = done.stderr.partition("gpuvet:")[0]
    pasted = "".join(f"[rank1]: {line}\r\n" for line in printed.splitlines())
    assert document("explain", "-", input=pasted)["blame"]["message"] == done.cause[2]


def other_pythons():
    found = glob.glob(os.path.expanduser("~/.pyenv/versions/3.*/bin/python3"))
    found += os.environ.get("GPUVET_PYTHONS", "").split()
    return [path for path in found if "/3.9." in path or "/3.1" in path or ".pyenv" not in path]


@pytest.mark.skipif("GPUVET_THOROUGH" not in os.environ, reason="slow")
@pytest.mark.parametrize("python", other_pythons() or [sys.executable])
def test_each_python(tmp_path, python):
    venv = Venv(tmp_path, python)
    venv.package("base", "2.0", BASE)
    venv.package("user", "1.0", USER)
    for function in ("call", "attribute", "name"):
        code = WORKER.replace("user.name", f"user.{function}")
        start = "p = multiprocessing.Process(target=work); p.start(); p.join(); exit(1)"
        script = made_up.write(tmp_path / "w.py", code.format(start))
        done = trace(tmp_path, "sh", "-c", f"{venv.python} {script} 2>/dev/null")
        assert done.cause[:2] == ("name-missing", "user") and "base 2.0" in done.cause[2]


def test_a_copy_of_the_command_carries_its_tracer(tmp_path):
    installed.assert_traces([shutil.copy(GPUVET, tmp_path)], tmp_path, TMPDIR=str(tmp_path))


def test_on_a_terminal_too(venv, tmp_path):
    """A build's terminal is relayed. Another program's is not, so Python's own writes are read."""
    compiler = made_up.write(tmp_path / "nvcc", "#!/bin/sh\n[ -t 2 ] && cc -c $1")
    compiler.chmod(0o755)
    source = made_up.write(tmp_path / "k.c", "int f(void) { return gone; }")
    python = [venv.python, "-c", "import sys; sys.exit('CUDA driver version is insufficient')"]
    for command, rule in (([compiler, source], "build-failed"), (python, "driver-too-old")):
        child, terminal = pty.fork()
        if not child:
            os.execve(GPUVET, [GPUVET, "run", *A100, *command], variables(tmp_path))
        shown = b""
        with contextlib.suppress(OSError), open(terminal, "rb", buffering=0) as screen:
            while part := screen.read(4096):
                shown += part
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1
        assert f"[{rule}]".encode() in shown and b"\r\r" not in shown
