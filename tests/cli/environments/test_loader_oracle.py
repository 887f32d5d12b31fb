"""Random library trees, resolved by gpuvet and by the real ld.so."""

import os
import random
import re
import subprocess
from collections import Counter

import pytest

import made_up
from command import document, errors
from made_up_environment import HOST_SOURCE, make_foreign

NAMES = [f"lib{letter}.so" for letter in "pqrst"]
SYMBOLS = ["one", "two", "three"]
FOLDERS = ["w", "x", "y", "z"]
TREES = 120


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Objects to link from, so that a library costs one run of ld."""
    folder = tmp_path_factory.mktemp("parts")
    sources = {"empty": "", "host": HOST_SOURCE}
    for symbol in SYMBOLS:
        sources[f"defines_{symbol}"] = made_up.getter_source(symbol, 0)
        sources[f"calls_{symbol}"] = made_up.calls_source(symbol)
        sources[f"weak_{symbol}"] = f"__attribute__((weak)) {made_up.calls_source(symbol)}"
    for name, source in sources.items():
        made_up.compile_c(folder / f"{name}.o", source, "-c")
    for name in NAMES:
        link(folder / name, folder / "empty.o", "-soname", name)
    return folder


def link(path, *arguments):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ld", "-shared", "-z", "noexecstack", "-o", path, *arguments], check=True)


def search_path(rng, root):
    spellings = ["$ORIGIN/../{}", "${{ORIGIN}}/../{}/", f"{root}/{{}}"]
    return ":".join(
        rng.choice(spellings).format(name) for name in rng.sample(FOLDERS, rng.randint(1, 4))
    )


def path_options(rng, root):
    tags = rng.choice([None, "--disable-new-dtags", "--disable-new-dtags", "--enable-new-dtags"])
    return [tags, "-rpath", search_path(rng, root)] if tags else []


def random_library(rng, root, parts, path):
    roles = {
        symbol: rng.choice(["defines", "defines", "calls", "weak", None, None])
        for symbol in SYMBOLS
    }
    objects = [parts / f"{role}_{symbol}.o" for symbol, role in roles.items() if role]
    needed = [parts / name for name in rng.sample(NAMES, rng.randint(0, 2)) if name != path.name]
    soname = ["-soname", path.name] if rng.random() < 0.8 else []
    style = f"--hash-style={rng.choice(['gnu', 'sysv'])}"
    link(path, parts / "empty.o", *objects, *needed, *soname, style, *path_options(rng, root))


def random_tree(rng, root, parts):
    for name in NAMES:
        for folder in rng.sample(FOLDERS, rng.randint(2, 4)):
            path = root / folder / name
            # $ORIGIN is where a library was found, not where its link leads.
            real = root / "elsewhere" / folder / name if rng.random() < 0.15 else path
            random_library(rng, root, parts, real)
            if real != path:
                path.parent.mkdir(exist_ok=True)
                path.symlink_to(real)
            if rng.random() < 0.1:
                make_foreign(real)
    env = {}
    if rng.random() < 0.6:
        env["LD_LIBRARY_PATH"] = rng.choice(":;").join(
            str(root / name) for name in rng.sample(FOLDERS, 2)
        )
    if rng.random() < 0.2:
        link(root / "preloaded.so", parts / "defines_one.o", "-soname", rng.choice(NAMES))
        env["LD_PRELOAD"] = str(root / "preloaded.so")
    return env


def random_subject(rng, root, parts):
    """A program, or a module of an environment; and the command that really loads it."""
    is_module = rng.random() < 0.5
    options = [f"-Wl,{option}" for option in path_options(rng, root)]
    needed = [] if is_module else [parts / name for name in rng.sample(NAMES, 2)]
    program = root / "bin" / "python"
    program.parent.mkdir()
    subprocess.run(
        ["cc", "-o", program, parts / "host.o", "-Wl,--no-as-needed", *needed, "-ldl", *options],
        check=True,
    )
    if not is_module:
        return program, [program]
    made_up.write(root / "pyvenv.cfg", "")
    module = root / "module" / "_C.abi3.so"
    link(
        module,
        parts / "empty.o",
        *(parts / name for name in rng.sample(NAMES, 2)),
        *path_options(rng, root),
    )
    return module, [program, module]


def compare(root, subject, command, env):
    real = subprocess.run(command, capture_output=True, text=True, env={**env, "LD_BIND_NOW": "1"})
    (result,) = document("check", subject, "--gpu", "A100", env=env)["results"]
    faults = [finding for finding in errors(result) if finding["rule"] != "no-gpu-code"]
    if real.returncode == 0:
        assert faults == []
        (tree,) = document("inspect", "--tree", subject, env=env)["tree"]
        ours = {item["path"] for item in tree["loads"]}

        def own(paths):
            return {os.path.normpath(path) for path in paths if os.path.basename(path) in NAMES}

        assert own(ours) == own(real.stdout.split())
        return "loads"
    symbol = re.search(r"(\S+): undefined symbol: (\w+)", real.stderr)
    if symbol:
        assert {finding["rule"] for finding in faults} == {"symbol-missing"}
        assert any(os.path.samefile(root / finding["file"], symbol[1]) for finding in faults)
        return "lacks a symbol"
    name = re.search(r"(lib\w\.so): cannot open", real.stderr)[1]
    assert {finding["rule"] for finding in faults} <= {"library-missing", "wrong-cpu"}
    assert any(name in finding["message"] for finding in faults)
    return "lacks a library"


def test_resolution_equals_the_loaders(tmp_path, parts):
    outcomes = Counter()
    for seed in range(TREES):
        rng, root = random.Random(seed), tmp_path / str(seed)
        env = random_tree(rng, root, parts)
        outcomes[compare(root, *random_subject(rng, root, parts), env)] += 1
    print(outcomes)
    assert len(outcomes) == 3
    assert min(outcomes.values()) >= 5


@pytest.mark.parametrize("fill", [None, b"\xff", b"\0"])
def test_the_bloom_filter_hides_what_it_hides_from_the_loader(tmp_path, parts, fill):
    names = [f"function_{number}" for number in range(500)]  # so that the filter has many words
    for role, source in [
        ("defines", "\n".join(made_up.getter_source(name, 0) for name in names)),
        ("calls", "\n".join(made_up.calls_source(name) for name in names)),
    ]:
        made_up.compile_c(tmp_path / f"{role}.o", source, "-c")
    provider, user, program = tmp_path / "libp.so", tmp_path / "libq.so", tmp_path / "program"
    link(provider, tmp_path / "defines.o", "-soname", provider.name, "--hash-style=gnu")
    link(user, tmp_path / "calls.o", provider, "-soname", user.name, "-rpath", tmp_path)
    linked = ["-Wl,--no-as-needed", user, "-ldl", f"-Wl,-rpath,{tmp_path}"]
    subprocess.run(["cc", "-o", program, parts / "host.o", *linked], check=True)
    if fill:
        sections = subprocess.check_output(["readelf", "-SW", provider], text=True)
        table = int(re.search(r"GNU_HASH +\w+ (\w+)", sections)[1], 16)
        data = bytearray(provider.read_bytes())
        size = 8 * int.from_bytes(data[table + 8 : table + 12], "little")
        data[table + 16 : table + 16 + size] = fill * size
        provider.write_bytes(data)
    expected = "lacks a symbol" if fill == b"\0" else "loads"
    assert compare(tmp_path, program, [program], {}) == expected
