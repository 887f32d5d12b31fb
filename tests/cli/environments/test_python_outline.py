"""The reader of Python source, with Python's `ast` and its interpreter as the oracles."""

import builtins
import os
import platform
import random
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

import pytest

from python_oracle import (
    CERTAIN,
    GUARDED,
    NEVER,
    compare,
    import_steps,
    outlined_imports,
    outlines_of,
)

SIMPLE = [
    "import a",
    "import a.b as c, d",
    "from . import e",
    "from .import(e as f, g,)",
    "from ...a . b import *",
    "from a import (\n  b,  # import no\n c)",
    "import \\\n a",
    "x = 1; import é",
    "x = 'import no'",
    'x = """\nimport no\n\\""" """',
    "x = r'\\'' '#'",
    "x = f'{a!r:>{b}} {{ {c[\"}\"]} \\N{EN DASH} {d:#x}'",
    "x = {\n1: lambda: 2}",
    "case = match = imported = 1",
    "load('libx.so')",
    "raise Error from cause",
    "sys.exit(1)",
    "pass  # it's: (",
]
CONDITIONS = [
    *("x", "x[1:]", "lambda: x", "(y := x)", "True", "0", "TYPE_CHECKING", "t.TYPE_CHECKING"),
    *("__name__ == '__main__'", 'os.name == "nt"', "os.name != 'posix'"),
    *("sys.platform.startswith('linux')", "platform.system() == 'Windows'"),
]


def condition(rng, depth=2):
    if not depth or rng.random() < 0.6:
        return rng.choice(CONDITIONS)
    form = rng.choice(["not ({})", "({}) and ({})", "({}) or not ({})"])
    return form.format(condition(rng, depth - 1), condition(rng, depth - 1))


def compound(rng):
    """The heads of its clauses."""
    handler = rng.choice(["except:", "except ImportError as e:", "except (OSError, a.Error):"])
    return rng.choice(
        [
            [f"if {condition(rng)}:", f"elif {condition(rng)}:", "else:"][: rng.randint(1, 3)],
            ["try:", handler, "else:", "finally:"][: rng.randint(2, 4)],
            ["try:", "except ValueError:", handler],
            ["try:", "finally:"],
            [rng.choice(["for i in x:", "while x:"]), "else:"][: rng.randint(1, 2)],
            [rng.choice(["with open(x) as f:", "with a, contextlib.suppress(ImportError):"])],
            [rng.choice(["def f(a: int = 1) -> int:", "async def f():", "class C(B):"])],
        ]
    )


def block(rng, indent, depth, exits):
    unit = "\t" if "\t" in indent or (not indent and rng.random() < 0.2) else "  "
    for _ in range(rng.randint(1, 3)):
        if not depth or rng.random() < 0.45:
            yield indent + rng.choice(SIMPLE + SIMPLE[:4] + exits * 3)
            continue
        for head in compound(rng):
            inner = exits + ["break", "continue"] if head.startswith(("for", "while")) else exits
            inner = ["return"] if "def " in head else [] if "class" in head else inner
            if rng.random() < 0.2:
                yield f"{indent}{head} {rng.choice(SIMPLE + inner)}"
            else:
                yield indent + head + rng.choice(["", "\n", "\n# import no", " # :"])
                yield from block(rng, indent + unit, depth - 1, inner)


def program(rng):
    text = rng.choice(["", "\ufeff"]) + "\n".join(block(rng, "", 3, [])) + rng.choice(["", "\n"])
    return text.replace("\n", rng.choice(["\n", "\r\n"])).encode()


def test_made_up_programs(tmp_path):
    rng = random.Random(1)
    programs = {number: program(rng) for number in range(400)}
    faults, counts = compare(programs, tmp_path)
    assert not faults, (len(faults), faults[:5])
    assert counts["files"] == len(programs)
    assert min(counts[kind] for kind in (CERTAIN, GUARDED, NEVER, "late")) > 100


def test_a_sample_of_the_standard_library(tmp_path):
    paths = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    sources = {path.name: path.read_bytes() for path in random.Random(1).sample(paths, 30)}
    faults, counts = compare(sources, tmp_path)
    assert not faults
    assert counts[CERTAIN] > 30


def only_import(source, folder):
    (outline,) = outlines_of([source], folder)
    ((_, sureness),) = outlined_imports(outline)
    return sureness, outline


def really_raises(source):
    """Whether the real Python ends with an error when `import native` cannot load its file."""

    def fail(*_):
        raise ImportError

    names = {"sys": sys, "os": os, "platform": platform, "suppress": suppress}
    try:
        exec(source, {"__builtins__": {**vars(builtins), "__import__": fail}, **names})
    except Exception:
        return True
    return False


@pytest.mark.parametrize(
    "source",
    [
        "import native",
        "for i in [1]:\n  break\nimport native",
        "try:\n  import native\nexcept KeyError:\n  pass",
        "try:\n  import native\nexcept ModuleNotFoundError:\n  pass",
        "try:\n  import native\nexcept ImportError:\n  for i in [1]: break\n  raise",
        "try:\n  {}['key']\n  import native\nexcept KeyError:\n  pass",
        "try: {}['key']; import native\nexcept KeyError: pass",
        "with suppress(KeyError):\n  if True:\n    {}['key']\n    import native",
        "try:\n  try: import native\n  except ImportError: raise KeyError\nexcept KeyError: pass",
        "if platform.system() == 'Linux': import native",
        "if platform.system() == 'linux': import native",
        "if platform.system().lower() == 'linux': import native",
        "if os.name == 'linux' or sys.platform == 'posix': import native",
    ],
)
def test_a_failure_is_called_sure_only_if_python_raises_it(source, tmp_path):
    _, outline = only_import(source, tmp_path)
    (step,) = import_steps(outline)
    is_sure = step["reach"] == "always" and not step.get("catches", 0) & 2
    assert is_sure == really_raises(source)


@pytest.mark.parametrize(
    "string", ['f"{x["a"]}"', 'f"{f"{f"{1}"}"}"', 'f"{x # "}\n}"', "t'{'\\n'.join(x)}'"]
)
def test_the_strings_of_newer_pythons(string, tmp_path):
    assert only_import(f"x = {string}\nimport a\n", tmp_path)[0] == CERTAIN


def test_a_line_that_tokenizes_and_is_no_python(tmp_path):
    assert only_import("x = f(import)\nimport a\n", tmp_path)[0] == CERTAIN


def nested(head, depth):
    return "".join(f"{' ' * level}{head}\n" for level in range(depth)) + " " * depth + "pass\n"


@pytest.mark.parametrize(
    "rest",
    ["x = 'open", "x = (", "x = )", "x = $", "\0", "x = " + "(" * 201 + ")" * 201]
    + [nested("if x:", 101), nested("def f():", 101)],
    ids=range(8),
)
def test_nothing_is_certain_in_a_file_that_python_refuses(rest, tmp_path):
    source = f"import a\n{rest}\n"
    with pytest.raises((SyntaxError, ValueError, MemoryError)):
        compile(source, "demo", "exec")
    sureness, outline = only_import(source, tmp_path)
    assert (sureness, outline["is_incomplete"]) == (GUARDED, True)


@pytest.mark.parametrize("count", [262_000, 465_700])
def test_an_outline_that_is_cut_short_says_so(count, tmp_path):
    source = f"import {','.join('a' * count)}\ndef f():\n" + " import x\n" * 100
    (outline,) = outlines_of([source], tmp_path)
    assert outline["is_incomplete"]
