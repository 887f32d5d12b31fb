"""What Python's own `ast` says of a file's imports, to compare with gpuvet's outline of it.

An import is late (in a function) or not, and within its module or function it is one of:

    certain   it runs, and its failure is raised
    guarded   it may not run, or its failure may be swallowed
    never     it does not run on Linux
"""

import ast
import io
import json
import os
import platform
import re
import sys
import tokenize
import warnings
from collections import Counter

from command import run

CERTAIN, GUARDED, NEVER = "certain", "guarded", "never"
REACHES = ("never", "maybe", "always")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
LOOPS = (ast.For, ast.AsyncFor, ast.While)
KNOWN = {"sys": sys, "os": os, "platform": platform, "__name__": "demo", "TYPE_CHECKING": False}
KNOWN |= {f"_{name}": value for name, value in KNOWN.items()}
OTHER_SYSTEM = "'(win|win32|[Ww]indows|nt|[Dd]arwin|cygwin|[Jj]ava|[Ee]mscripten|wasi)'"
# What may be evaluated: it depends on the system alone, and does nothing.
HARMLESS = re.compile(
    r"(_?(sys\.platform|os\.name|platform\.system\(\)(\.lower\(\))?)|__name__)"
    r"( [=!]= '\w*'|\.startswith\('\w*'\)| (not )?in [(\[{](" + OTHER_SYSTEM + r",? ?)+[)\]}])"
    r"|_?TYPE_CHECKING|True|False|[01]"
)
MAY_SWALLOW = re.compile("import|suppress|ignore|optional|try|raises|exception|error", re.I)


def truths(test):
    """The values that a condition may have on Linux."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return {not value for value in truths(test.operand)}
    if isinstance(test, ast.BoolOp):
        join, parts = all if isinstance(test.op, ast.And) else any, map(truths, test.values)
        return set(map(join, zip(*((min(part), max(part)) for part in parts))))
    text = re.sub(r"^[\w.]+\.(?=_?TYPE_CHECKING$)", "", ast.unparse(test))
    return {bool(eval(text, dict(KNOWN)))} if HARMLESS.fullmatch(text) else {False, True}


def within(outer, inner):
    """Each is the set of answers that are right."""
    order = [NEVER, GUARDED, CERTAIN].index
    return {min(a, b, key=order) for a in outer for b in inner}


def under(values):
    return {GUARDED} if len(values) == 2 else {CERTAIN if True in values else NEVER}


def blocks_of(node):
    """Each block of a statement, with how surely it runs once the statement does."""
    if isinstance(node, ast.If):
        values = truths(node.test)
        # A test of Python's release may hold for every release that gpuvet knows, or for none.
        either = {CERTAIN, NEVER} if "version_info" in ast.unparse(node.test) else set()
        yield node.body, under(values) | either
        yield node.orelse, under({not value for value in values}) | either
    elif hasattr(node, "handlers"):
        swallows = not all(always_raises(handler.body) for handler in node.handlers)
        swallows |= any(map(may_leave, node.finalbody))
        yield node.body + node.orelse, {GUARDED if swallows else CERTAIN}
        yield from ((handler.body, {GUARDED}) for handler in node.handlers)
        # After a `return` that may run, gpuvet is sure of nothing, not even of `finally`.
        before = node.body + node.orelse + [each for h in node.handlers for each in h.body]
        yield node.finalbody, {CERTAIN, GUARDED} if any(map(may_leave, before)) else {CERTAIN}
    elif isinstance(node, (ast.With, ast.AsyncWith)):
        calls = [c for item in node.items for c in ast.walk(item) if isinstance(c, ast.Call)]
        names = [getattr(c.func, "attr", getattr(c.func, "id", "")) for c in calls]
        yield node.body, {GUARDED if any(map(MAY_SWALLOW.search, names)) else CERTAIN}
    elif isinstance(node, LOOPS):
        yield from ((node.body, {GUARDED}), (node.orelse, {GUARDED}))
    elif isinstance(node, ast.ClassDef):
        yield node.body, {CERTAIN}
    else:
        yield from ((case.body, {GUARDED}) for case in getattr(node, "cases", ()))


def may_leave(node, ways=(ast.Return, ast.Break, ast.Continue)):
    """Whether the statements after it may be skipped with no error."""
    return isinstance(node, ways) or any(
        may_leave(inner, ast.Return if isinstance(node, LOOPS) and block is node.body else ways)
        for block, sureness in blocks_of(node)
        if sureness != {NEVER}
        for inner in block
    )


def always_raises(block):
    for node in block:
        if may_leave(node):
            return False
        is_exit = isinstance(node, ast.Expr) and ast.unparse(node).startswith("sys.exit(")
        if is_exit or isinstance(node, ast.Raise):
            return True
        if isinstance(node, ast.If) and always_raises(node.body) and always_raises(node.orelse):
            return True
    return False


def is_plain(function):
    """Whether calling it is sure to run its body. Of the rest, we may or may not know."""
    yields = (isinstance(node, (ast.Yield, ast.YieldFrom)) for node in ast.walk(function))
    return isinstance(function, ast.FunctionDef) and not function.decorator_list and not any(yields)


def imports_in(block, sureness, is_late):
    for node in block:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            module = "." * node.level + (node.module or "") if hasattr(node, "level") else None
            for each in node.names:
                names = (module, each.name) if module else (each.name, "")
                yield (node.lineno, *names, each.asname or "", is_late), sureness
        elif isinstance(node, FUNCTIONS):
            is_sure = sureness == {CERTAIN} and is_plain(node)
            yield from imports_in(node.body, {CERTAIN} if is_sure else {CERTAIN, GUARDED}, True)
        for inner, own in blocks_of(node):
            yield from imports_in(inner, within(sureness, own), is_late)
        if may_leave(node):
            sureness = within(sureness, {GUARDED})


def import_steps(body):
    """Those of a module's or a function's body, from their packed form."""
    line = 0
    for row in body.get("packed", "").split("\n")[:-1][int("name" in body) :]:
        kind, numbers, *names = row.split(" ")
        distance, reach, catches, *_ = [*map(int, numbers.split(",")), 0, 0]
        line = (line + distance) % 2**32
        if kind == "import":
            names = tuple("" if name == "-" else name for name in [*names, "", ""][:3])
            yield {"line": line, "names": names, "reach": REACHES[reach], "catches": catches}


def outlined_imports(outline):
    bodies = [(outline, False), *((function, True) for function in outline.get("functions", ()))]
    for body, is_late in bodies:
        for step in import_steps(body):
            sure = step["reach"] == "always" and not step["catches"]
            sureness = NEVER if step["reach"] == "never" else CERTAIN if sure else GUARDED
            yield (step["line"], *step["names"], is_late), sureness


def outlines_of(sources, folder):
    """One for each of the texts or bytes."""
    (folder / "demo").mkdir(parents=True)
    for number, source in enumerate(sources):
        data = source.encode() if isinstance(source, str) else source
        (folder / "demo" / f"m{number}.py").write_bytes(data)
    process = run("facts", folder / "demo", "-o", folder / "facts.json")
    assert process.returncode == 0, process.stderr
    files = json.loads((folder / "facts.json").read_text())["files"]
    outlines = {os.path.basename(file["name"]): file.get("python", {}) for file in files}
    return [outlines.get(f"m{number}.py", {}) for number in range(len(sources))]


def differences(source, outline, counts):
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # it is for another release of Python, or for none
    counts["files"] += 1
    if outline.get("is_incomplete"):
        yield "it was not read whole"
    right = sorted(imports_in(tree.body, {CERTAIN}, False), key=lambda pair: pair[0])
    ours = sorted(outlined_imports(outline), key=lambda pair: pair[0])
    wanted, given = (Counter(place for place, _ in pairs) for pairs in (right, ours))
    if wanted != given:
        yield f"missed {list(wanted - given)}, and made up {list(given - wanted)}"
        return
    for (place, allowed), (_, sureness) in zip(right, ours):
        counts["late" if place[-1] else sureness] += 1
        if sureness not in allowed:
            yield f"{place} is {sureness}, not {' or '.join(sorted(allowed))}"


def compare(sources, folder):
    """`sources` maps names to files' contents. Gives what differs, and counts of what was seen."""
    counts, outlines = Counter(), outlines_of(list(sources.values()), folder)
    faults = [
        f"{name}: {text}"
        for (name, source), outline in zip(sources.items(), outlines)
        for text in differences(source, outline, counts)
    ]
    return faults, counts


COMMENTS = ["dlopen", "import gone", "globals()", "sys.path.append('.')", "old = 1", "'(", '"""']


def relaid(source, rng):
    """The same tokens, with other comments, blanks, indents and line ends."""
    unit, depth, brackets, text = rng.choice([" ", "\t", "   "]), 0, 0, ""
    lines, start, in_string = source.splitlines(keepends=True), None, 0
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        kind, word = tokenize.tok_name[token.type], token.string
        depth += (kind == "INDENT") - (kind == "DEDENT")
        in_string += (kind == "FSTRING_START") - (kind == "FSTRING_END")
        start = start or (token.start if in_string else None)
        if kind == "FSTRING_END" and not in_string:
            word, start = lines[start[0] - 1][start[1] : token.end[1]], None
        comment = f" # {rng.choice(COMMENTS)}\n"
        if kind == "NEWLINE":
            text += rng.choice(["\n", "\n\n", comment, f"\n{comment}"])
        elif not in_string and word.strip() and kind != "COMMENT":
            gaps = [" ", " ", "  ", " \\\n ", *([comment + " ", "\n "] if brackets else [])]
            text += (unit * depth if text[-1:] in "\n" else rng.choice(gaps)) + word
            brackets += (word in ("(", "[", "{")) - (word in (")", "]", "}"))
    assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(source))
    return text.replace("\n", rng.choice(["\n", "\r\n"]))
