"""A command behaves under `gpuvet run` as it does without it, which is the oracle here."""

import json
import os
import pty
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import made_up
from command import GPUVET, refusal
from traced import Venv, trace, variables

UNDER = [GPUVET, "run", "--"]
STATED_RECORD_SIZE = 16 << 20


def shell(home, script, prefix=""):
    done = subprocess.run(
        ["bash", "-c", script.replace("RUN ", prefix + " ")],
        capture_output=True,
        text=True,
        cwd=home,
        env=variables(home),
        timeout=60,
    )
    return done.returncode, done.stdout


@pytest.mark.parametrize(
    "script",
    [
        "echo in | RUN cat; RUN sh -c 'exit 42'",
        "RUN absent",
        "RUN /",
        "touch plain; RUN ./plain",
        "echo 'echo $0 $1' > bare; chmod +x bare; RUN ./bare --json",
        "RUN sh -c 'kill -TERM $$'",
        "RUN yes | head -1; echo ${PIPESTATUS[0]}",
        "RUN sh -c 'yes >&2' 2>&1 >/dev/null | head -1; echo ${PIPESTATUS[0]}",
        "RUN sh -c 'for i in $(seq 300); do echo out $i; echo err $i >&2; done' 2>&1 | cat",
        "RUN sh -c 'head -c 3000000 /dev/zero >&2' 2>&1 | cksum",
        "RUN sh -c '(sleep 0.3; /bin/echo late >&2) & echo early' 2>&1 | cat",
        "RUN ls /proc/self/fd 7</dev/null <&-",
        "trap '' HUP CHLD; RUN grep ^Sig[BI] /proc/self/status",
        # The command succeeds only if its reader sees the end of its output while it still runs.
        "mkfifo f$$; RUN bash -c 'exec 3<>$0 >&-; read -t 9 -u 3' f$$ | { cat; echo 1<>f$$; }; "
        "echo ${PIPESTATUS[0]}",
        "ulimit -f 0; RUN ls -d /",
    ],
)
def test_streams_status_and_signals_are_as_in_a_shell(tmp_path, script):
    assert shell(tmp_path, script, shlex.join(UNDER)) == shell(tmp_path, script)


def test_the_report_can_go_to_standard_output(tmp_path):
    output = shell(tmp_path, "RUN true | cat", f"{GPUVET} run --gpu A100 -o /dev/stdout --")[1]
    assert json.loads(output)["status"] == 0


def test_a_command_that_cannot_start_is_named(tmp_path):
    done = trace(tmp_path, "absent")
    assert (done.status, done.report["status"]) == (127, 127)
    assert done.stderr == "gpuvet: absent: command not found\n"


def test_bad_options_are_refused_before_the_command_runs(tmp_path):
    wheel = made_up.write(tmp_path / "a.whl", b"PK\3\4\0")
    for options in (
        ["--gpu", "Z900"],
        ["-o", tmp_path / "no/r.json"],
        ["--ignore", "x"],
        ["-o", wheel],
    ):
        assert refusal("run", *options, "--", "/bin/touch", tmp_path / "ran")
    assert not (tmp_path / "ran").exists()


COUNTS_SIGNALS = """
import os, signal, sys, time
got = []
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda number, _: got.append(number))
print(os.getpid(), *map(os.isatty, (0, 1, 2)), os.environ.get("_GPUVET_RECORD"), flush=True)
while not got:
    time.sleep(0.01)
time.sleep(0.2)
print("got", len(got))
"""


def start_counter(home):
    process = subprocess.Popen(
        [*UNDER, sys.executable, "-c", COUNTS_SIGNALS],
        stdout=subprocess.PIPE,
        text=True,
        env=variables(home),
        start_new_session=True,
    )
    return process, process.stdout.readline().split()


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_a_signal_arrives_once(tmp_path, send):
    process, _ = start_counter(tmp_path)
    send(process.pid, signal.SIGTERM)
    assert (process.communicate(timeout=30)[0], process.returncode) == ("got 1\n", 0)


@pytest.mark.parametrize("name", ["SIGABRT", "SIGWINCH", "SIGRTMIN"])
def test_other_signals_reach_the_command(tmp_path, name):
    code = f"""import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.{name}])
os.kill(os.getppid(), signal.{name})
exit(0 if signal.sigtimedwait([signal.{name}], 10) else 1)"""
    assert trace(tmp_path, sys.executable, "-c", code).status == 0


def test_a_hang_up_under_nohup_does_not_hide_a_later_failure(tmp_path):
    code = "import os, time; os.kill(os.getppid(), 1); time.sleep(0.2); import absent"
    script = f"nohup RUN {sys.executable} -c '{code}' 2>&1"
    assert "the program imports absent" in shell(tmp_path, script, shlex.join(UNDER))[1]


SURVIVES = """
import os, signal, time
signal.signal(signal.SIGINT, lambda *_: None)
os.kill(os.getppid(), signal.SIGINT)
time.sleep({})
{}
"""


@pytest.mark.parametrize(
    ("seconds", "ending", "is_reported"),
    [
        (2.5, "import absent", True),
        (2.5, "raise RuntimeError('Process 7 got signal: 2')", False),  # as torchrun does
        (0.1, "exit(1)", False),
    ],
)
def test_a_failure_long_after_ctrl_c_is_reported(tmp_path, seconds, ending, is_reported):
    done = trace(tmp_path, sys.executable, "-c", SURVIVES.format(seconds, ending))
    assert (done.status, bool(done.errors)) == (1, is_reported)


KEEPS_BUILTINS = """
import pickle, sys
class Tee:
    write, flush, exit = sys.stderr.write, sys.stdout.flush, sys.exit
print(Tee().write("abc"), Tee().flush(), pickle.loads(pickle.dumps(sys.exit)) is sys.exit)
print(sys.exit.__qualname__, sys.exit.__doc__, sys.stderr.write.__self__ is sys.stderr)
Tee().exit(7)
"""


def test_the_wrapped_functions_behave_as_built_in_ones(tmp_path):
    script = "RUN " + shlex.join([sys.executable, "-c", KEEPS_BUILTINS])
    assert shell(tmp_path, script, shlex.join(UNDER)) == shell(tmp_path, script)


def test_a_terminal_and_ctrl_c(tmp_path):
    child, terminal = pty.fork()
    if not child:
        os.execve(GPUVET, [*UNDER, sys.executable, "-c", COUNTS_SIGNALS], variables(tmp_path))
    with open(terminal, "r+b", buffering=0) as screen:
        assert b"True True True" in screen.readline()
        screen.write(b"\x03")
        assert screen.readline().endswith(b"got 1\r\n")
        assert os.waitpid(child, 0)[1] == 0


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    return status.exists() and ") Z " not in status.read_text()


def test_the_record_is_private_and_goes_even_if_gpuvet_is_killed(tmp_path):
    process, words = start_counter(tmp_path)
    record = Path(words[-1])
    assert record.stat().st_mode & 0o777 == 0o700
    process.kill()
    process.communicate(timeout=30)
    deadline = time.monotonic() + 30
    while (record.exists() or is_running(words[0])) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not record.exists() and not is_running(words[0])


def test_the_record_holds_no_other_variable_and_no_argument(tmp_path):
    script = f'{sys.executable} -c "import ssl" hunter3; cat "$_GPUVET_RECORD"/*'
    done = trace(tmp_path, "sh", "-c", script, env={"TOKEN": "hunter2", "CUDA_HOME": "/opt/c"})
    assert "CUDA_HOME=/opt/c" in done.stdout and "hunter" not in done.stdout
    assert not list(tmp_path.glob("gpuvet-run-*"))


LONG_RUN = """
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
int main(int count, char **words) {
    static char name[4000];
    memset(name, 'x', sizeof name - 1);
    for (int i = 0; i < 8000; i++) dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    system("cat $_GPUVET_RECORD/* | wc -c");
    return !dlopen(words[1], RTLD_NOW);
}
"""


def test_a_long_run_keeps_a_bounded_record_and_its_end(tmp_path):
    program = made_up.compile_c(tmp_path / "long", LONG_RUN, "-ldl")
    plugin = made_up.library(tmp_path / "libk.so", "sm_80", links=["libcudart.so.99"])
    done = trace(tmp_path, program, plugin)
    assert 4 << 20 < int(done.stdout) < STATED_RECORD_SIZE
    assert "libcudart.so.99" in done.errors[0]["message"] and done.errors[0]["observed"]
    assert "middle of the run" in json.dumps(done.findings)


def test_a_library_with_much_static_tls_still_loads(tmp_path):
    """As jemalloc has. An auditor alone makes it fail."""
    source = '__thread char room[20000] __attribute__((tls_model("initial-exec")));'
    source += "int use(void) { return room[9]++; }"
    library = made_up.compile_c(tmp_path / "libroom.so", source, "-shared")
    program = made_up.compile_c(tmp_path / "p", "int use(); int main() { return use(); }", library)
    assert trace(tmp_path, program)[:3] == (0, "", "")


def unseen(done):
    return " ".join(f["message"] for f in done.findings if f["rule"] == "not-traced")


def test_what_cannot_be_traced_still_runs_and_is_named(tmp_path):
    static = made_up.compile_c(tmp_path / "static", "int main() { return 5; }", "-static")
    done = trace(tmp_path, static)
    assert done.status == 5 and "static program" in unseen(done) and "static" in done.stderr
    done = trace(tmp_path, sys.executable, "-I", "-c", "import absent")
    assert "-I" in unseen(done) and done.cause[0] == "module-missing"
    done = trace(tmp_path, "echo", "ran", env={"TMPDIR": "/proc/none"})
    assert done.stdout == "ran\n" and "/proc/none" in unseen(done)


def test_a_full_disk(tmp_path):
    (tmp_path / "small").mkdir()
    script = (
        "mount -t tmpfs -o size=16k none small; export TMPDIR=$PWD/small; "
        f"{GPUVET} run --json -- sh -c 'cat /dev/zero >small/fill; ls -d / ; exit 4' 2>&1; echo $?"
    )
    if subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("there are no user namespaces")
    output = shell(tmp_path, shlex.join(["unshare", "-rm", "sh", "-c", script]))[1]
    assert "the record could not be written" in output and output.endswith("\n4\n")


SELF_PORTRAIT = """
import builtins, pickle, signal, sys
class Last:
    def __del__(self, out=sys.stdout): out.write("at the very end")
sys.last = last = Last()
print(pickle.dumps(sys.exit))
print(sys.path, sys.stderr, getattr(builtins, "mark", None), signal.getsignal(signal.SIGSEGV))
print(getattr(sys.modules.get("sitecustomize"), "__file__", None), sys.excepthook, sys.gettrace())
"""


@pytest.mark.parametrize("has_own", [False, True])
def test_python_keeps_its_path_and_its_own_sitecustomize(tmp_path, has_own):
    venv = Venv(tmp_path)
    if has_own:
        venv.text("sitecustomize.py", "import builtins; builtins.mark = 'own'")
    done = venv.run(SELF_PORTRAIT, env={"PYTHONPATH": "/mine", "PYTHONWARNINGS": "error"})
    plain = subprocess.check_output(
        [venv.python, tmp_path / "main.py"], env=variables(tmp_path, PYTHONPATH="/mine"), text=True
    )
    assert (done.stdout, done.stderr) == (plain, "")


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="needs /dev/shm")
def test_a_report_in_shared_memory_gets_its_rank_too(tmp_path):
    step = variables(tmp_path, SLURM_PROCID="1", SLURM_STEP_NUM_TASKS="2")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        subprocess.run([GPUVET, "run", "-o", f"{folder}/r.json", "true"], env=step, check=True)
        assert os.listdir(folder) == ["r.1.json"]


def test_each_rank_has_its_own_report(tmp_path):
    for rank in "01":
        step = variables(tmp_path, SLURM_PROCID=rank, SLURM_STEP_NUM_TASKS="2")
        command = [GPUVET, "run", "-o", "r.json", "sh", "-c", f"exit {rank}"]
        done = subprocess.run(command, env=step, cwd=tmp_path, capture_output=True, text=True)
        report = json.loads((tmp_path / f"r.{rank}.json").read_text())
        assert report["rank"] == report["status"] == int(rank)
        assert (f"rank {rank} on {os.uname().nodename}" in done.stderr) == (rank == "1")
