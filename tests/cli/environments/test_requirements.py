"""Versions, specifiers, requirements and markers, against Python's `packaging`; and conda's."""

import itertools
import random
import re
from collections import Counter

import packaging
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from probe import ask, assert_answers

# Older releases differ from the specification in corners, which are then left out.
IS_CURRENT = Version(packaging.__version__) >= Version("26.1")
OPERATORS = ["==", "!=", "<=", ">=", "<", ">", "~="]


def some_version(rng, plain=False):
    def sometimes(chance, *pieces):
        return "".join(map(rng.choice, pieces)) if rng.random() < chance else ""

    release = ".".join(rng.choices(["0", "1", "1", "2", "10", "01"], k=rng.randint(1, 3)))
    if plain:
        return release
    gap, number = ["", "", ".", "-", "_"], ["", "0", "1", "2", "9" * 25]
    pre = ["a", "b", "rc", "c", "alpha", "Beta", "pre", "preview"]
    return (
        sometimes(0.03, ["v", "V", "0!", "1!"])
        + release
        + sometimes(0.3, gap, pre, gap, number)
        + (sometimes(0.2, gap, ["post", "rev", "r"], gap, number) or sometimes(0.05, ["-1"]))
        + sometimes(0.2, gap, ["dev", "DEV"], gap, number)
        + sometimes(0.2, ["+"], ["cu128", "CPU", "1", "01", "10"], ["", "", ".1", "-a", "_2.b"])
    )


def mistyped(rng, text):
    at = rng.randrange(len(text) + 1)
    typed = rng.choice(["", *".-+!*,;()[]'@=<a1 "])
    return text[:at] + typed + text[at + rng.randint(0, 1) :]


def some_specifiers(rng):
    def clause():
        version = some_version(rng, plain=rng.random() < 0.5)
        return (
            rng.choice(OPERATORS) + rng.choice(["", " "]) + version + rng.choice(["", "", "", ".*"])
        )

    return rng.choice([",", " , "]).join(clause() for _ in range(rng.choice([1, 1, 1, 2])))


def some_marker(rng, depth=2):
    if depth and rng.random() < 0.5:
        joined = rng.choice([" and ", " or "]).join(some_marker(rng, depth - 1) for _ in "ab")
        return rng.choice(["{}", "({})", "( {} )"]).format(joined)
    pythons = ["3.9", "3.11", "3.12", "3.11.4", "3.12.0", "3.12.0rc1"]
    variable, operators, values = rng.choice(
        [
            ("python_version", OPERATORS, pythons),
            ("python_version", ["in", "not in"], ["3.9 3.11", "3.1"]),
            ("python_full_version", OPERATORS, pythons),
            ("implementation_version", OPERATORS, pythons),
            ("sys_platform", ["==", "!=", "in", "not in"], ["linux", "win32", "win", "darwin"]),
            ("platform_system", ["==", "!="], ["Linux", "linux", "Windows"]),
            ("platform_machine", ["==", "!=", "in"], ["x86_64", "AMD64", "aarch64 arm64"]),
            ("os.name", ["==", "!="], ["posix", "nt"]),
            ("implementation_name", ["==", "!="], ["cpython", "pypy"]),
            ("platform_python_implementation", ["==", "!="], ["CPython", "PyPy"]),
            ("extra", ["==", "!="], ["and-cuda", "And_Cuda", "test"]),
        ]
    )
    words = [
        variable,
        rng.choice(operators),
        rng.choice(["'{}'", '"{}"']).format(rng.choice(values)),
    ]
    if variable == "python_full_version" and rng.random() < 0.2:
        words[1:] = rng.choice(["==", "!="]), "'3.11.*'"
    elif rng.random() < 0.2 and variable != "extra":
        words.reverse()
    return (" " if "in" in words[1] else rng.choice(["", " "])).join(words)


def test_versions_are_read_as_packaging_reads_them():
    rng, expected = random.Random(1), {}
    for _ in range(6000):
        text = some_version(rng)
        text = rng.choice([text, mistyped(rng, text)])
        try:
            version = Version(text)
        except InvalidVersion:
            expected[text,] = "invalid"
            continue
        if max(version.release) < 10**9 and len(version.release) <= 4:
            expected[text,] = f"{'.'.join(map(str, version.release))} {version.is_prerelease:d}"
    assert 1000 < Counter(expected.values())["invalid"] < len(expected) - 1000
    assert_answers("version", expected)


def test_versions_are_ordered_as_packaging_orders_them():
    rng = random.Random(2)
    texts = sorted((some_version(rng) for _ in range(6000)), key=Version)
    expected = {}
    for low, high in itertools.pairwise(texts):
        is_same = Version(low) == Version(high)
        expected[low, high], expected[high, low] = "==" if is_same else "<>"
    assert_answers("compare", expected)


def old_packaging_differs(text, specifiers):
    version = Version(text)
    for specifier in specifiers:
        bound = Version(specifier.version.removesuffix(".*"))
        is_same_release = Version(bound.base_version) == Version(version.base_version)
        is_plain = str(bound) == bound.base_version
        if specifier.operator in "<>" and not is_plain and is_same_release:
            return True
        if specifier.operator == "~=" and str(bound) != specifier.version:
            return True
        is_prefix = specifier.operator == "~=" or specifier.version.endswith("*")
        if is_prefix and (
            version.epoch or bound.epoch or len(version.release) < len(bound.release)
        ):
            return True
    return False


def test_specifiers_allow_what_packaging_allows():
    rng, expected = random.Random(3), {}
    for _ in range(15000):
        version, text = some_version(rng), some_specifiers(rng)
        try:
            specifiers = SpecifierSet(text)
        except InvalidSpecifier:
            expected[version, text] = "invalid"
            continue
        if not IS_CURRENT and re.search(r"[a-z_+-][^,]*\*", text, re.I):
            continue
        if IS_CURRENT or not old_packaging_differs(version, specifiers):
            expected[version, text] = "yes" if specifiers.contains(version, True) else "no"
    assert min(Counter(expected.values()).values()) > 2000
    assert_answers("satisfies", expected)


def test_the_examples_of_the_specification():
    assert_answers(
        "satisfies",
        {
            ("1.7.0.post1", ">1.7"): "no",
            ("1.7.0.post3", ">1.7.post2"): "yes",
            ("1.1a1", "==1.1.*"): "yes",
            ("1.1.post1", "==1.1"): "no",
            ("2.3", "~=2.2.post3"): "yes",
            ("1.0+downstream1", "===1.0"): "no",
            ("foobar", "===foobar"): "yes",
            ("foobar", ">=1"): "unknown",
            ("foobar", ""): "yes",
            ("1" * 300, ">=1"): "unknown",
        },
    )


def some_requirement(rng):
    text = rng.choice(["torch", "Nvidia_cuDNN-cu12", "a.b", "x"])
    text += rng.choice(["", "", "[]", "[cuda]", " [ And_Cuda , b ] "])
    text += rng.choice(["", "{}", " {}", " ({})", "( {} )", " @ file:///a;b.whl "]).format(
        rng.choice(OPERATORS) + some_version(rng, plain=True) + rng.choice(["", ", <13"])
    )
    return text + rng.choice(["", ";{}", " ; {}"]).format(some_marker(rng, 1))


def test_requirements_are_split_as_packaging_splits_them():
    rng = random.Random(4)
    lines = [some_requirement(rng) for _ in range(1500)]
    lines += [mistyped(rng, line) for line in lines]
    refused = 0
    for line, answer in zip(lines, ask("requirement", [(line,) for line in lines]), strict=True):
        try:
            wanted = Requirement(line)
        except ValueError:
            # We let an empty clause pass, and do not look into a URL.
            assert answer == "invalid" or re.search(r",\s*([,;)]|$)|^[^<>=]*,\s*[<>=!~]|@", line), (
                line
            )
            refused += answer == "invalid"
            continue
        if answer == "invalid" and not IS_CURRENT:
            continue
        name, extras, specifiers, url, marker = answer.split("\t")
        assert name == wanted.name, line
        assert set(extras.split(",")) - {""} == set(map(canonicalize_name, wanted.extras)), line
        assert SpecifierSet(specifiers) == wanted.specifier, line
        assert (url or None) == wanted.url, line
        assert str(Marker(marker) if marker else None) == str(wanted.marker), line
    assert 500 < refused < 1500


def holds(marker, python, cpu, system, extra):
    is_linux = system == "Linux"
    return marker.evaluate(
        {
            "python_version": python.rpartition(".")[0],
            "python_full_version": python,
            "implementation_version": python,
            "implementation_name": "cpython",
            "platform_python_implementation": "CPython",
            "platform_machine": cpu if is_linux else {"x86_64": "AMD64", "aarch64": "ARM64"}[cpu],
            "platform_system": system,
            "sys_platform": "linux" if is_linux else "win32",
            "os_name": "posix" if is_linux else "nt",
            "extra": extra,
        }
    )


def test_markers_hold_where_packaging_says_so():
    rng, expected = random.Random(5), {}
    for _ in range(3000):
        text = some_marker(rng)
        choices = [["3.9.2", "3.11.4", "3.12.0"], ["x86_64", "aarch64"], ["Linux", "Windows"]]
        where = (*map(rng.choice, choices), rng.choice(["", "and.cuda", "test"]))
        expected[(text, *where)] = "yes" if holds(Marker(text), *where) else "no"
    assert_answers("marker", expected)


def test_without_a_patch_release_the_answer_is_that_of_all_of_them():
    rng, expected = random.Random(6), {}
    for _ in range(1500):
        text, python = some_marker(rng, depth=0), rng.choice(["3.11", "3.12"])
        marker, where = Marker(text), ("x86_64", "Linux", "")
        answers = {holds(marker, f"{python}.{patch}", *where) for patch in range(7)}
        answer = "unknown" if len(answers) > 1 else "yes" if True in answers else "no"
        expected[(text, python, *where)] = answer
    assert "unknown" in expected.values()
    assert_answers("marker", expected)


def test_markers_on_what_is_not_known_and_on_sets():
    kernel = "platform_release >= '5'"
    assert_answers(
        "marker",
        {
            (kernel,): "unknown",
            (f"{kernel} and os_name == 'nt'",): "no",
            (f"{kernel} or os_name == 'posix'",): "yes",
            ("python_version >= '3.8'",): "unknown",
            ("platform_machine == 'x86_64'",): "unknown",
            ("os_name = 'posix'",): "unknown",
            ("(" * 30000 + "os_name == 'posix'" + ")" * 30000,): "unknown",
            ("extra == 'a' and extra == 'b'", "", "", "", "A,b"): "yes",
            ("'a' in extras and 'dev' not in dependency_groups", "", "", "", "a", "doc"): "yes",
            ("'dev' in dependency_groups", "", "", "", "dev", "doc"): "no",
        },
    )


def test_conda_orders_versions_as_its_manual_does():
    order = """0.4 = 0.4.0 < 0.4.1.rc = 0.4.1.RC < 0.4.1 < 0.5a1 < 0.5b3 < 0.5C1 < 0.5 < 0.9.6
        < 0.960923 < 1.0 < 1.1dev1 < 1.1_ < 1.1a1 < 1.1.0dev1 = 1.1.dev1 < 1.1.a1 < 1.1.0rc1
        < 1.1.0 = 1.1 < 1.1.0post1 = 1.1.post1 < 1.1post1 < 1996.07.12 < 1!0.4.1 < 2!0.4.1"""
    words = order.split()
    assert_answers(
        "conda-compare", {(words[i - 1], words[i + 1]): words[i] for i in range(1, len(words), 2)}
    )


def test_conda_match_specifications():
    yes = """numpy; numpy 1.8*; numpy 1.8.1; numpy >=1.8; numpy ==1.8.1; numpy 1.8|1.8*; numpy=1.8;
        numpy >=1.8,<2; numpy >=1.8,<2|1.9; numpy 1.8.1 py27_0; numpy=1.8.1=py27_0; numpy * py27*;
        NumPy >= 1.8 , <2.0a0; conda-forge::numpy 1.*.1; numpy ~=1.8.0; numpy (<1|>1.8),!=1.9.*;
        numpy[version='>=1.8,<2', build=py27*]"""
    no = """numpy 1.8; numpy ==1.8; numpy 1.80.*; numpy=1.8=py27_0; numpy >=1,<1.8.1a0;
        numpy !=1.8.*; numpy 1.8.1 py36*; numpy ~=1.7.0; numpy[build=*_1]"""
    unknown = 'numpy ^1.8.*$; numpy >=2[when="python <3"]; numpy =>1'
    expected = {
        (spec.strip(), "1.8.1", "py27_0"): f"numpy {answer}"
        for answer, specs in {"yes": yes, "no": no, "unknown": unknown}.items()
        for spec in specs.split(";")
    }
    expected["numpy 1.8.1 py27_0", "1.8.1", ""] = "numpy unknown"
    expected[">=1", "1", ""] = expected["numpy 1 b c", "1", ""] = "invalid"
    assert_answers("conda-matches", expected)
