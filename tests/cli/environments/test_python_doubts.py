"""Imports that a weak clue could excuse or a limit could hide. The real import is the oracle."""

import re
import subprocess
import zipfile

import pytest

import made_up
from command import errors
from made_up_environment import RealEnvironment


@pytest.fixture(scope="module")
def env(tmp_path_factory):
    return RealEnvironment(tmp_path_factory.mktemp("real") / "venv")


HOOK = """import sys
class Hook:
    def find_spec(self, name, path, target=None): pass
sys.meta_path.append(Hook())
def is_tensor(name):
    return name.startswith('gone.')
"""
CALL = "import base\nbase.f()"
PROBES = """import importlib.util, typing
@typing.overload
def _is_available(name): ...
def _is_available(name):
    spec = importlib.util.find_spec(name)
    return spec is not None
def _is_named(name):
    return bool(name)
def is_os_available(): return _is_available('os')
def is_gone_available(): return _is_available('gone')
def is_name_available(): return _is_named('gone')
def is_gone_wanted(): return not _is_available('gone')
"""


@pytest.mark.parametrize("module", ["gone", "gone_too"])
def test_a_prefix_beside_an_import_hook_excuses_no_top_module(env, module):
    env.install({"app/__init__.py": f"import base, {module}", "base/__init__.py": HOOK})
    (finding,) = errors(env.check())
    assert f"'{module}'" in env.raised()
    assert f"imports {module}," in finding["message"]


@pytest.mark.parametrize(
    "test",
    [
        "not is_gone_available()",
        "not is_os_available() or not is_gone_available()",
        "len('') or not is_gone_available()",
        "not is_os_available() or not is_name_available()",
        "not is_gone_available() and len('') or len('')",
        "not is_gone_available() or 1 if len('') else 0",
        "not is_gone_wanted()",
    ],
)
def test_a_package_that_refuses_to_start_without_another(env, test):
    names = "is_os_available, is_gone_available, is_name_available, is_gone_wanted"
    app = f"from base import {names}\nif {test}:\n    raise ImportError"
    env.install({"app/__init__.py": app, "base/__init__.py": PROBES})
    found = [finding["message"] for finding in errors(env.check())]
    assert found == (["app 1.0 imports gone, which is not installed"] if env.raised() else [])


@pytest.mark.parametrize("requirement", ["setuptools>=65", "setuptools"])
def test_a_requirement_does_not_undo_the_bound_that_a_module_needs(env, requirement):
    env.install({"app/__init__.py": "import pkg_resources"}, requires=[requirement])
    env.record("setuptools", "84.0", env.text("setuptools/__init__.py", ""))
    (finding,) = errors(env.check())
    assert "pkg_resources" in env.raised()
    assert re.search(r"setuptools(==80\.|\S*<81)", finding["fix"])


def test_a_later_guarded_import_does_not_excuse_an_earlier_one(env):
    env.install({"app/__init__.py": "import gone\ntry: import gone.sub\nexcept ImportError: pass"})
    (finding,) = errors(env.check())
    assert "'gone'" in env.raised()
    assert "app/__init__.py:1" in str(finding["evidence"])


@pytest.mark.parametrize(
    "line",
    [
        "eval(compile('a = 1', '', 'exec'))",
        "import sys\nsys._getframe().f_locals['a'] = 1",
        "import inspect\ninspect.currentframe().f_locals.update(a=1)",
    ],
)
def test_a_module_may_bind_names_through_its_own_frame(env, line):
    env.install({"app/__init__.py": "from base import a", "base/__init__.py": line})
    assert (env.raised(), errors(env.check())) == ("", [])


OLD_PB2 = (
    "from google.protobuf import descriptor as _descriptor\nX = [_descriptor.FieldDescriptor()]"
)
IMPLEMENTATION = "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION"


@pytest.mark.parametrize(
    ("first", "variables", "has_upb", "fails"),
    [
        ("", {}, True, True),
        ("", {}, False, False),
        ("", {IMPLEMENTATION: "python"}, True, False),
        (f"import os\nos.environ['{IMPLEMENTATION}'] = 'python'", {}, True, False),
        (f"import os\nos.environ.setdefault('{IMPLEMENTATION}', 'python')", {}, True, False),
    ],
)
def test_protobuf_refuses_the_output_of_an_old_protoc(env, first, variables, has_upb, fails):
    """As descriptor.py and api_implementation.py have it. tests/real has the real import."""
    env.install({"app/__init__.py": f"{first}\nfrom . import a_pb2", "app/a_pb2.py": OLD_PB2})
    files = [env.text("google/protobuf/__init__.py", "")]
    files += [env.text("google/protobuf/descriptor.py", "class FieldDescriptor: pass")]
    files += [env.text("google/_upb/_message.py", "")] if has_upb else []
    env.record("protobuf", "4.21.0", *files)
    fixes = [finding["fix"] for finding in errors(env.check(env=variables))]
    assert fixes == [f"export {IMPLEMENTATION}=python"] * fails


HERE = "os.path.dirname(os.path.abspath(__file__))"


@pytest.mark.parametrize("module", ["gone", "outer"])
@pytest.mark.parametrize(
    ("lines", "is_decided"),
    [
        (f"here = {HERE}\nsys.path.append(here)", True),
        ("sys.path.insert(0, str(Path(__file__).resolve().parent.parent.parent))", True),
        (f"sys.path.append(os.path.join({HERE}, '..', '..', 'more', 'lib'))", True),
        (f"def f():\n    up = {HERE} + '/../../more/lib'\n    sys.path.append(up)\nf()", True),
        (f"sys.path.append(os.path.join({HERE}, '../../more.zip'))", False),
        (f"sys.path.append(os.path.join({HERE}, sys.prefix, 'elsewhere'))", False),
        (f"def f(a): sys.path.append(os.path.join({HERE}, a))\nf('../../more/lib')", False),
        (f"a = {HERE}\nsys.path.append(a)\na = os.path.relpath(a, Path.cwd())", True),
        (f"sys.path.append(os.path.join({HERE}, Path.cwd(), 'elsewhere'))", False),
        ("sys.path.append('elsewhere')", False),
    ],
)
def test_a_folder_on_the_path_excuses_only_what_it_may_hold(env, lines, is_decided, module):
    app = f"import os, sys\nfrom pathlib import Path\n{lines}\nimport {module}"
    env.install({"app/__init__.py": app})
    for folder in (env.site.parent / "more/lib", env.prefix / "elsewhere"):
        made_up.write(folder / "outer.py", "")
    with zipfile.ZipFile(env.site.parent / "more.zip", "w") as archive:
        archive.writestr("outer.py", "")
    assert bool(errors(env.check())) == (is_decided and bool(env.raised()))


def test_a_package_whose_record_lists_only_bytecode_is_unknown(env):
    env.install({"base/__init__.py": "import gone"}, requires=())
    subprocess.run([env.python, "-m", "compileall", "-qb", env.site / "base"], check=True)
    (env.site / "base/__init__.py").unlink()
    record = env.site / "base-2.0.dist-info/RECORD"
    record.write_text(record.read_text().replace("__init__.py", "__init__.pyc"))
    assert "gone" in env.raised("base")
    result = env.check("--package", "base", "--package", "app")
    assert (result["verdict"], result["findings"][0]["rule"]) == ("unknown", "python-unread")


def test_a_load_that_many_chains_of_calls_reach_spends_no_limit(env):
    app = "import importlib\ndef f0():\n    importlib.import_module('base')\n"
    app += "".join(f"def f{n + 1}():\n    if not f0: m.f{n}(); m.f{n}()\n" for n in range(30))
    app += "import app.m as m\nf30()\ndef last():\n    import gone\nlast()"
    env.install(
        {"app/__init__.py": app, "app/m.py": "from .n import *", "app/n.py": "from app import *"}
    )
    result = env.check()
    assert "gone" in env.raised()
    assert (result["verdict"], len(result["findings"])) == ("fails", 1)


def test_calls_past_the_limit_on_lookups_are_not_a_pass(env):
    # Each call takes nine lookups, as its name passes through eight modules.
    files = {f"base/m{n}.py": f"from .m{n + 1} import g" for n in range(7)}
    files |= {
        f"app/m{n}.py": "from base.m0 import g\n" + ("g();" * 100 + "\n") * 1200 for n in "abcd"
    }
    files |= {"base/m7.py": "g = int", "base/__init__.py": "def f():\n    import gone"}
    env.install(
        files | {"app/__init__.py": "from . import ma, mb, mc, md, last", "app/last.py": CALL}
    )
    result = env.check()
    assert (result["verdict"], result["findings"][0]["rule"]) == ("unknown", "python-unread")
