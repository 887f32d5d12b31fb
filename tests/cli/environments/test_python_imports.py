"""Absent modules, names and attributes, with the real import as the oracle."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import made_up
from command import document, errors
from made_up_environment import Environment, RealEnvironment
from python_oracle import relaid


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return RealEnvironment(tmp_path_factory.mktemp("real") / "venv")


def case(app, base="", **others):
    """A keyword such as base__sub stands for base/sub.py."""
    files = {name.replace("__", "/") + ".py": text for name, text in others.items()}
    return {"app/__init__.py": app + "\n", "base/__init__.py": base + "\n", **files}


GETTER = """def __getattr__(name):
    if name == 'lazy':
        return 1
    raise AttributeError(name)"""
LAZY = """import sys, types, typing
class Lazy(types.ModuleType):
    def __getattr__(self, name):
        if name in ('New',) or name.endswith('Fast'):
            return 1
        raise AttributeError(name)
if typing.TYPE_CHECKING:
    from .sub import New
else:
    sys.modules[__name__] = Lazy(__name__)"""
FINDER = """import importlib.util, sys
class Finder:
    def find_spec(self, name, path, target=None):
        if name == 'made':
            return importlib.util.spec_from_file_location(name, __file__)
sys.meta_path.append(Finder())"""
VENDOR = "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), 'vendor'))"
TRY = "try:\n    {}\nexcept ImportError:\n    {}"
KEYS = "for key in ['a', 'b']:\n    globals()[key] = globals().get('c')\n"
REFUSAL = "GONE = {'old': 'no attribute \\'old\\''}\n" + GETTER.replace(
    "    raise", "    if name in GONE: raise AttributeError(GONE[name])\n    raise"
)
HOOKED = (
    LAZY
    + "\n"
    + FINDER.replace("== 'made'", "[-5:] == '_fast'")
    .replace("__file__", "sys.modules['os'].__file__")
    .replace("sys.meta_path", "setattr(Lazy, '__path__', __path__)\nsys.meta_path")
)
HELPER = "from .s import export\n@export\ndef b(): pass"
PROBE = "from importlib.util import find_spec\n"
HAS_BASE = PROBE + "def has_base():\n    return find_spec('base') is not None\n"
CALL = "def f():\n    import gone"

FAILING = [
    case("import gone"),
    case("import base", "import gone.deep"),
    case("import base.gone"),
    case("from . import gone"),
    case("from .sub import old", app__sub="new = 1"),
    case("from base import old", "new = 1\nclass A:\n    old = 1\n    def old(self): pass"),
    case("from base import old", "from .sub import *", base__sub="new = 1"),
    case("from base import old", GETTER),
    case("from base import Old", LAZY, base__sub="New = 1"),
    case("from collections import NoSuchMapping"),
    case("import base\nclass A(base.Old): pass"),
    case("import base.sub as s\nX = [s.old]", base__sub=""),
    case("from base import sub\n@sub.old\ndef f(): pass", base__sub=""),
    case("import base\ndef f(a=base.old): pass"),
    case("from base import A\nX = A.old", "class B:\n    new = 1\nclass A(B): pass"),
    case("def start():\n    import gone\nstart()"),
    case("from base import start\nstart()", "def start(): inner()\ndef inner(): import gone"),
    case("from importlib import import_module as load\nload('base.gone')"),
    case("import importlib\nimportlib.import_module('.gone', __name__)"),
    case("import importlib\nimportlib.import_module(f'{__name__}.gone')"),
    case("import sys\nif sys.version_info >= (3, 8):\n    import gone"),
    case("import sys\nif sys.version_info[:2] < (3, 7): pass\nelse: import gone"),
    case("if __package__ or '.' in __name__:\n    import gone"),
    case(TRY.format("import gone", "raise ImportError('No module named gone')")),
    case(TRY.format("import absent", "import gone")),
    case(TRY.format("import gone", "exit('No module named gone')")),
    case("import sys\nif sys.platform in ('win32', 'darwin'): pass\nelse: import gone"),
    case("import sys\nif sys.platform not in ['win32']: import gone"),
    case(TRY.format("import os", "pass") + "\nelse:\n    import gone"),
    case("import base, gone", "import sys\ndef f(): sys.path.append('x')", base__lib__gone=""),
    case("try:\n    import gone\nexcept (RuntimeError, AttributeError):\n    import absent"),
    case("try:\n    import gone\nexcept OSError:\n    pass"),
    case("from base import A", "import typing\nif typing.TYPE_CHECKING:\n    from os import A"),
    case("import base\nX = base.A", "import sys\nif sys.version_info < (3, 7):\n    class A: pass"),
    case("import base\ndef f():\n    return base.old()\nf()"),
    case("from base import old\nimport base\nX = vars(base)['old']"),
    case(PROBE + "if find_spec('base'):\n    import base.gone"),
    case(PROBE + "HAS = find_spec('base') is not None\nif HAS:\n    from base import old"),
    case(PROBE + "if find_spec('gone') is None:\n    raise ImportError('No module named gone')"),
    case("from .s import has_base\nif not has_base(): pass\nelse: import base.x", app__s=HAS_BASE),
    case("import sys\nsys.modules[f'{__name__}.ops'] = sys\nimport base.ops"),
    case("from base import old", KEYS),
    case(
        "import base\n{}.update(a=base)\nX = base.old",
        "class A:\n    def update(self, f): f.__dict__ = {}",
    ),
    case("import base\nX = base.old", REFUSAL),
    case("import base.gone", HOOKED, base__sub="New = 1"),
    case("from base import old", HELPER, base__s="def export(f):\n    names = f.__globals__"),
    case("import base, gone", "OPTIONAL = ['gone']\n" + FINDER.rpartition("\n")[0]),
    case(
        "from base import Old",
        LAZY.replace("import New", "import *"),
        base__sub="New = 1\n__getattr__ = {}.get",
    ),
    case(
        "from base import old",
        "import sys\ndef f(n):\n  m = sys.modules[__name__]\n  getattr(m, n)",
    ),
    case("import base, os\nos.f = 1\nbase.f()", CALL),
    case(
        "from base import old",
        "import typing\nif typing.TYPE_CHECKING: a = 1\n" + GETTER,
        base__sub="old = 1",
    ),
    case(
        "from base import Old",
        "import os\n" + LAZY.replace("CHECKING", "CHECKING or os.getenv('SLOW_IMPORT')"),
        base__sub="New = Old = 1",
    ),
    case(
        "from base import old",
        "from . import s",
        base__s="class C: pass\ndef flag(name, help): setattr(C, name, 1)\nflag('a', 'base')",
    ),
    case("import base.config", "from .s import config", base__s="class C: pass\nconfig = C()"),
]
WORKING = [
    case(TRY.format("import gone", "pass")),
    case(TRY.format("import base", "import gone")),
    case(TRY.format("import gone", "pass") + "\nelse:\n    import absent"),
    case("ERRORS = (ImportError,)\ntry:\n    import gone\nexcept ERRORS:\n    pass"),
    case("import sys\nif sys.version_info < (3, 7):\n    import gone"),
    case("import sys\nif sys.version_info.minor == 6 or sys.version_info > (4,): import gone"),
    case("import typing\nif typing.TYPE_CHECKING:\n    from base import old"),
    case("def later():\n    import gone"),
    case("import base\nX = base.old if hasattr(base, 'old') else lambda: base.old"),
    case("from __future__ import annotations\nimport base\ndef f(a: base.Old) -> base.Old: pass"),
    case("import base\nbase.new = 1\nX = base.new"),
    case("import base\nclass A:\n    base = int\n    x = base.real"),
    case("from base import a, b, c, d, e, f", "a = b = 1\n[c, (d, *e)] = 1, (2, 3)\n(f := 1)"),
    case("from base import a, b", "for a in [1]: pass\nwith open(__file__) as b: pass"),
    case("from base import a", "def f():\n    global a\n    a = 1\nf()"),
    case("from base import join", "from os.path import *"),
    case("from base import lazy", GETTER),
    case("from base import real", "def __getattr__(name): return getattr(1, name)"),
    case(
        "from base import sep",
        "import os\n" + GETTER.replace("== 'lazy'", "in dir(os)").replace("1", "getattr(os, name)"),
    ),
    case("from base import New, AnyFast", LAZY, base__sub="New = 1"),
    case("from base import a1", "for n in [1]: globals()[f'a{n}'] = n"),
    case("from base import a1", "import sys\nsetattr(sys.modules[__name__], 'a' + '1', 1)"),
    case("from base import a1", "exec('a1 = 1')"),
    case(
        "from base import a1",
        "from .sub import fill\nfill(__name__)",
        base__sub="import sys\ndef fill(name): vars(sys.modules[name])['a1'] = 1",
    ),
    case("from . import patch\nfrom base import a", app__patch="import base\nbase.a = 1"),
    case(
        "import os\nif os.sep: from . import patch\nfrom base import a",
        app__patch="import base as b\ndef f(name): setattr(b, name, 1)\nf('a')",
    ),
    case("from base import A\nX = A.a", "def f(c):\n  c.a = 1\n  return c\n@f\nclass A: pass"),
    case("from base import A\nX = A.keys", "class A(dict): pass"),
    case(
        "import base\nX = base.f.cache_info",
        "from .f import *",
        base__f="import functools\n@functools.cache\ndef f(): pass",
    ),
    case("from re import ASCII\nimport os.path, ssl\nX = ssl.Options"),
    case("import base.os", "import os, sys\nfor n in ['os']: sys.modules[f'base.{n}'] = os"),
    case("import base.sub", "__path__.append(__path__[0] + '/v')", base__v__sub=""),
    case(
        "from base.m.path import join",
        "import os, sys\nsys.modules['base.m'] = os\nsys.modules['base.m' + '.path'[:]] = os.path",
        base__m__x="",
    ),
    case(
        "def f():\n    import sys\n    sys.path += [__path__[0] + '/v']\nf()\nfrom . import sub",
        app__sub="import six",
        app__v__six="",
    ),
    case("import base, six", VENDOR, base__vendor__six=""),
    case("import base, made", FINDER),
    case("from base import made", FINDER.replace("'made'", "'base.made'")),
    case(
        "from base import made",
        "from . import hook",
        base__hook=FINDER.replace("== 'made'", "[:5] == 'base.'"),
    ),
    case("from base import sub", "__path__.append(__path__[0] + '/v')", base__v__sub=""),
    case("from base import sub", "import os, sys\nsys.modules['base.sub'] = os"),
    case("import base\nimport made", "import os, sys\nsys.modules['made'] = os"),
    case(
        "import base\nwith base.Quiet():\n    import gone",
        "class Quiet:\n    def __enter__(self): pass\n    def __exit__(self, *a): return True",
    ),
    case(
        "from base import sub",
        "import sys\nfor n in ['sub']: setattr(sys.modules[__name__], n, None)",
        base__sub="import gone",
    ),
    case("from base import sub", "def f():\n  global sub\n  sub = 1\nf()", base__sub="import gone"),
    case("from base import sub", "from .a import *", base__a="sub = 1", base__sub="import gone"),
    case("def f():\n    import gone\nassert True, f()"),
    case("import base\nbase.f()", "def f(): import gone\nfrom .s import *", base__s="f = int"),
    case("import base\nfrom .s import *\nX = base.real", app__s="base = 1"),
    case("import base\ndef f():\n  global base\n  base = 1\nf()\nX = base.real"),
    case("import os\nfrom sys import modules\nmodules['made'] = os\nimport made"),
    case("from sys import path\npath.append(__path__[0] + '/v')\nimport six", app__v__six=""),
    case("from sys import modules\ndef f(): modules['made'] = f\nf()\nimport made"),
    case("import sys as s\ns.path.append(__path__[0] + '/v')\nimport six", app__v__six=""),
    *(
        case(
            "from base import a",
            HELPER,
            base__s=f"import sys\ndef export(f):\n    {line}",
        )
        for line in (
            "sys._getframe(1).f_globals[chr(97)] = f",
            "f.__globals__[chr(97)] = f",
            "names = sys._getframe(1).f_globals; names[chr(97)] = f",
            "names = f.__globals__; names[chr(97)] = f",
            "m = sys.modules[f.__module__]; setattr(m, chr(97), f)",
            "setattr(sys.modules[f.__module__], chr(97), f)",
        )
    ),
    case("import base.ops", "import sys\nsys.modules[f'{__name__}.ops'] = sys"),
    case("from base import a, b", KEYS),
    case("from base import A", KEYS.replace("[key]", "[key.upper()]")),
    case("from base import c", "more = ['c']\n" + KEYS.replace("'b']", "'b'] + more")),
    case("from base import a", KEYS.replace("['a', 'b']", "'ab'")),
    case("from base import a", KEYS.replace("['a', 'b']", "'a,b'.split(',')")),
    case("from base import lazy", REFUSAL),
    case("from base import exit\nexit(1)", "def exit(a): pass"),
    case("class A:\n  def __new__(c): return 1\n  def __init__(self): raise TypeError\nA()"),
    case("def d(c): return int\n@d\nclass A:\n  def __init__(self): import gone\nA()"),
    case("import base\ndef p(m, n): setattr(m, n, 1)\np(base, 'a')\nfrom base import a"),
    case("import base\ndef p(m): m.__dict__.update(a=1)\np(base)\nfrom base import a"),
    case(CALL + "\nclass A:\n  f = int\n  x = f()"),
    case("import base\ndef f():\n  class base:\n    def g(): pass\n  base.g()\nf()"),
    case("import base.sub_fast", HOOKED, base__sub="New = 1"),
    case(
        "import base, sys\nsys.meta_path.append(base.Finder())\nimport made",
        FINDER.rpartition("\n")[0],
    ),
    case("from base import a", "import sys\ndef f():\n  m = sys.modules[__name__]\n  m.a = 1\nf()"),
    case("import base\nbase.f = int\nbase.f()", CALL),
    case("import base\nsetattr(base, 'f', int)\nbase.g()", CALL + "\ndef g(): f()"),
    case("from . import s\nfrom base import f\nf()", CALL, app__s="import base as b\nb.f = int"),
    case("import os, sys\nsys.modules['base'] = os\nimport base", "import gone"),
    case("def f():\n    try:\n        import gone\n    finally:\n        return\nf()"),
    case("def f():\n  try: import gone\n  except ImportError: raise\n  finally: return\nf()"),
    *(
        case(f"import base\n{line}\nfrom base import a")
        for line in (
            "vars(base).update(a=1)",
            "vars(base)['a'] = 1",
            "names = vars(base)\nnames['a'] = 1",
            "names = base.__dict__\nnames['a'] = 1",
            "base.__dict__.setdefault('a', 1)",
            "exec('a = 1', base.__dict__)",
            "base.__getattr__ = lambda name: []",
            "class M(type(base)): a = 1\nbase.__class__ = M",
        )
    ),
    case(
        TRY.format("import made", "open(__path__[0] + '/../made.py', 'w')\n    ")
        + "__import__('importlib').invalidate_caches()\n    import made"
    ),
    case("try:\n    import base\nexcept KeyError:\n    pass", "{}[1]\nimport gone"),
    case("import base\ndef f(base):\n    base.bit_length()\nf(1)"),
    case("import base\ndef f():\n    import os as base\n    base.getcwd()\nf()"),
    case("import base\ndef f(base):\n    def g(): base.bit_length()\n    g()\nf(1)"),
    case(PROBE + "if find_spec('gone'):\n    import gone"),
    case(PROBE + "if find_spec('base') is None:\n    raise ImportError"),
    case(PROBE + "HAS = find_spec('base')\nHAS = False\nif HAS:\n    import gone"),
    case(PROBE + "HAS = find_spec('base') is None\nif HAS:\n    import gone"),
    case(PROBE + "if not find_spec('base') or 1: pass\nelse: import gone"),
    case(PROBE + "if find_spec('base'): pass\nelif find_spec('os'): import gone"),
    case(HAS_BASE.replace("'base'", "'gone'") + "if not has_base:\n    raise ImportError"),
    case(VENDOR + "\n" + PROBE + "if not find_spec('six'): raise OSError", app__vendor__six=""),
    case("import sys\nif sys.version_info < (3, 7):\n    raise RuntimeError"),
    case("try:\n    raise KeyError\nexcept KeyError:\n    pass"),
    case(
        "import base\nclass A:\n  def f(self): raise NotImplementedError\n"
        "class B(base.C):\n  def __init__(self): self.f()\nB()",
        "class C:\n  def f(self): pass",
    ),
    case("match = type = print\nprint if match else type\ntype in [match]\nmatch (1)"),
    case("import made", hook=FINDER) | {"hook.pth": "import hook\n"},
    case("import six", base__vendor__six="")
    | {"v.pth": "import base, os, sys; sys.path.append(os.path.join(base.__path__[0], 'vendor'))"},
]


def name_of(files):
    return files["app/__init__.py"][:50]


@pytest.mark.parametrize("files", FAILING, ids=name_of)
def test_an_import_that_raises_fails(env, files):
    env.install(files)
    raised, result = env.raised(), env.check()
    (finding,) = errors(result)
    lacking = raised.split("'")[-2 if "attribute" in raised else 1] if "'" in raised else "gone"
    assert (result["verdict"], lacking in finding["message"]) == ("fails", True), raised
    assert finding["rule"] == ("module-missing" if "No module" in raised else "name-missing")


@pytest.mark.parametrize("files", WORKING, ids=name_of)
def test_an_import_that_works_passes(env, files):
    env.install(files)
    assert (env.raised(), errors(env.check())) == ("", [])


@pytest.mark.parametrize(
    "files",
    [
        case("import base", "raise RuntimeError('use new_base')"),
        case("import sys\nif sys.version_info < (3, 99):\n    raise OSError"),
        case("from base import f\nf()", "def f():\n    raise ImportError"),
        case("def f():\n    print 'old'"),
    ],
    ids=name_of,
)
def test_a_sure_raise_fails(env, files):
    env.install(files)
    (finding,) = errors(env.check())
    assert finding["rule"] == "import-raises"
    assert f"raises {env.raised().split(':')[0]} in" in finding["message"]


def test_an_exit_fails_in_the_top_module_and_is_no_finding_in_a_script(env):
    env.install(case("import sys\nsys.exit('no backend')"))
    assert (env.raised(), env.check()["verdict"]) == ("no backend", "fails")
    env.install(case("") | {"app/__main__.py": "import sys\nsys.exit(0)"})
    assert env.check()["findings"] == []


OTHER_PYTHONS = sorted(Path(sys.base_prefix).parent.glob("3.*/bin/python3")) or [sys.executable]


@pytest.mark.parametrize("python", OTHER_PYTHONS[-5:], ids=lambda path: Path(path).parts[-3])
def test_newer_syntax_fails_exactly_where_python_refuses_it(env, python, tmp_path):
    ask = "import sys; print('python%d.%d' % sys.version_info[:2])"
    release = subprocess.check_output([python, "-c", ask], text=True).strip()
    for number, source in enumerate(
        [
            "def f(a):\n    match a:\n        case 1: pass",
            "try: pass\nexcept* OSError: pass",
            "type A = int",
            "class A:\n    async def f[T](a): pass",
            "def f(a: str | None): pass",
            "from __future__ import annotations\ndef f(a: str | None): pass",
        ]
    ):
        env.install(case(source))
        site = shutil.copytree(env.site, tmp_path / f"{number}/lib/{release}/site-packages")
        process = subprocess.run([python, "-SBc", "import app"], cwd=site, capture_output=True)
        result = document("check", site, "--gpu", "A100")["results"][0]
        assert result["verdict"] == ("fails" if process.returncode else "runs"), source


VERSION = "import base\nV = tuple(map(int, base.__version__.split('.')))\nmajor, minor = V\n"
LISTING = """import importlib, os
names = [name[:-3] for name in os.listdir(__path__[0]) if name.endswith('_net.py')]
modules = [importlib.import_module(f'app.{name}') for name in names]"""


@pytest.mark.parametrize(
    "files",
    [
        case(VERSION + "if V >= (1, 5): base.old()"),
        case(VERSION + "if V < (1, 5): pass\nelse: from base import old"),
        case(VERSION + "if V >= (3, 0): base.new()"),
        case(VERSION + "if V < (1, 5): base.old()"),
        case(VERSION + "if V >= (2, 0): pass\nelif V >= (1, 0): base.old()"),
        case(VERSION + "if V < (2, 0):\n    if V >= (1, 0): base.old()"),
        case(VERSION + "if major >= 1 and minor >= 5: base.old()"),
        case(VERSION + "def f():\n  if major is None: pass\n  elif V > (1, 5): base.old()\nf()"),
        case(LISTING, app__big_net="import base.gone"),
        case(LISTING, app__big_net="", app__extra="import gone"),
    ],
    ids=lambda files: files["app/__init__.py"][-50:],
)
def test_a_clash_that_the_import_is_only_likely_to_reach_is_unknown(env, files):
    env.install(files | {"base/__init__.py": "__version__ = '2.0'"})
    assert env.check()["verdict"] == ("unknown" if env.raised() else "runs")


def said(result):
    return result["verdict"], [(item["rule"], item["message"]) for item in result["findings"]]


def test_comments_and_layout_never_change_a_verdict(env):
    rng = random.Random(1)
    for files in FAILING + WORKING:
        env.install(files)
        plain = said(env.check())
        other = {k: relaid(v, rng) if k.endswith(".py") else v for k, v in files.items()}
        env.install(other)
        assert said(env.check()) == plain, other


def test_a_clash_names_both_packages_the_line_and_the_broken_pin(env):
    env.install(case("\nfrom base import old"), requires=["base<2"])
    (finding,) = errors(env.check())
    assert finding["message"] == "app 1.0 imports old from base, which base 2.0 lacks"
    assert {"label": "named at", "text": "app/__init__.py:2"} in finding["evidence"]
    assert "'base<2'" in finding["fix"]
    assert env.check("--ignore", "name-missing:app")["verdict"] == "runs"


def test_only_a_declared_or_well_known_package_is_installed_for_a_module(env):
    for module, requires, is_command in (("gone", [], 0), ("gone", ["gone"], 1), ("yaml", [], 1)):
        env.install(case(f"import {module}"), requires=requires)
        assert ("pip install" in errors(env.check())[0]["fix"]) == is_command


def test_below_the_top_module_a_fault_is_a_warning_or_a_note(env):
    script = "from . import _inner\nif __name__ == '__main__': pass"
    env.install(case("", app__serve=script, app__ops="import b") | {"app/_inner.py": "import a"})
    env.text("app/_cli.py", "from base import old")
    env.text("app-1.0.dist-info/entry_points.txt", "[console_scripts]\napp = app._cli:main\n")
    assert not env.raised() and all(env.raised(f"app.{name}") for name in ("serve", "ops", "_cli"))
    result = env.check()
    found = {item["file"]: item["severity"] for item in result["findings"]}
    assert result["verdict"] == "runs"
    assert found == {"app/_cli.py": "warning", "app/_inner.py": "warning", "app/ops.py": "note"}


def test_a_profile_names_the_entries_of_a_lazy_package(env, tmp_path):
    env.install(case("", app__engine="import gone"))
    fields = {"name": "app", "packages": ["app"], "sources": ["made up"], "entries": ["app.engine"]}
    made_up.write(tmp_path / "app.json", json.dumps(fields))
    assert env.check()["verdict"] == "runs"
    assert env.check("--profiles", tmp_path)["verdict"] == "fails"


def test_a_broken_tool_beside_the_gpu_work_is_only_a_warning(env):
    env.install(case("", "import gone"), requires=[])
    assert [item["severity"] for item in env.check()["findings"]] == ["warning"]
    assert env.check("--package", "base")["verdict"] == "fails"


def test_without_its_dependencies_a_package_lacks_no_top_module(env):
    env.install(case("import gone"))
    assert env.check("--no-deps")["verdict"] == "runs"


def test_a_module_that_is_only_bytecode_is_unknown(env):
    env.install(case("import gone"))
    subprocess.run([env.python, "-m", "compileall", "-qb", env.site / "app"], check=True)
    (env.site / "app/__init__.py").unlink()
    assert "gone" in env.raised()
    result = env.check()
    assert (result["verdict"], result["findings"][0]["rule"]) == ("unknown", "python-unread")


def test_a_native_module_that_starts_by_importing_numpy(env):
    env.install(case("from . import _C"))
    source = 'const char *text = "numpy._core.multiarray failed to import";'
    env.library("app/_C.abi3.so", source=source + made_up.calls_source("PyCapsule_GetPointer"))
    assert any("imports numpy" in item["message"] for item in errors(env.check()))
    env.text("numpy/__init__.py", "")
    assert not any("numpy" in item["message"] for item in errors(env.check()))


@pytest.mark.parametrize(("version", "verdict"), [("9.5.0", "runs"), ("10.0.0", "fails")])
def test_the_table_tells_what_a_module_that_computes_names_has_dropped(tmp_path, version, verdict):
    env = Environment(tmp_path / "venv")
    image = env.text("PIL/Image.py", "import os\nglobals().update(vars(os))")
    env.record("pillow", version, env.text("PIL/__init__.py", ""), image)
    app = env.text("app/__init__.py", "from PIL import Image\nfrom . import _C\nA = Image.LINEAR")
    env.record("app", "1", app, env.library("app/_C.abi3.so", "sm_80"), requires=["pillow"])
    assert env.check()["verdict"] == verdict


def test_a_native_module_may_add_its_classes_to_any_module_of_its_package(env):
    """As torch 2.9.1 has torch.sparse.FloatTensor, and no torch.sparse.Gone."""
    for name, verdict in (("FloatTensor", "runs"), ("Gone", "fails")):
        files = case(f"from base.sparse import {name}", "from ._C import *", base__sparse="")
        env.install(files | {"base/_C.pyi": "class FloatTensor: ..."})
        env.library("base/_C.abi3.so")
        assert env.check()["verdict"] == verdict


@pytest.mark.parametrize("files", FAILING[3:7] + WORKING[12:16], ids=name_of)
def test_saved_facts_know_the_same_names(env, files, tmp_path):
    own = {name.replace("base/", "app/base/"): text for name, text in files.items()}
    env.install(own | {"app/__init__.py": files["app/__init__.py"].replace("m base", "m .base")})
    facts = tmp_path / "facts.json"
    document("facts", env.site, "-o", facts)
    verdict = document("check", facts, "--gpu", "A100", "--driver", "580")["verdict"]
    assert verdict == ("fails" if env.raised() else "runs")


def test_the_table_of_the_standard_library_is_this_pythons(env):
    """No interpreter is in reach here, so only the table can answer."""
    windows = {"msilib", "msvcrt", "nt", "winreg", "winsound"}
    names = sorted(name for name in sys.stdlib_module_names - windows if name[0] != "_")
    env.install(case("import " + ", ".join([*names, "macpath"])))
    target = shutil.copytree(env.site, env.prefix.parent / env.site.relative_to(env.prefix))
    (finding,) = errors(document("check", target, "--gpu", "A100")["results"][0])
    assert "imports macpath, which Python 3." in finding["message"]
