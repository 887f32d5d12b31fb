"""One function for each command. A keyword is the option of that name.

A bad verdict, an absent component or a difference is a result. An `Error` is raised only where the
command would exit with status 2.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Literal, Optional, Union

from . import results
from ._errors import UsageError
from ._program import ask, words

Path = Union[str, "os.PathLike[str]"]
Paths = Union[Path, Iterable[Path]]
Names = Union[str, Iterable[str]]
Machines = Union[Path, "results.Machines", Iterable[Union[Path, "results.Machines"]]]


def some(what: str, given: object) -> Optional[list[str]]:
    """An empty collection is refused: passed on, it would mean this machine, or everything."""
    listed = words(given)
    if given is not None and not listed:
        raise UsageError(f"the list of {what} is empty")
    return listed


def machine_files(on: Optional[Machines]) -> tuple[Optional[list[str]], Optional[str]]:
    """The files to name, and what to write to standard input for the results of `machine()`."""
    if on is None:
        return None, None
    given = list(on) if isinstance(on, Iterable) and not isinstance(on, (str, bytes)) else [on]
    saved = [item.to_json() for item in given if isinstance(item, results.Machines)]
    files = words([item for item in given if not isinstance(item, results.Machines)])
    if saved and "-" in files:
        raise UsageError("give standard input or results of machine(), not both")
    return some("machines", files + ["-"] * bool(saved)), "".join(saved) or None


def check(
    *paths: Paths,
    gpu: Optional[Names] = None,
    driver: Optional[str] = None,
    min_driver: Optional[str] = None,
    glibc: Optional[str] = None,
    cpu: Optional[str] = None,
    on: Optional[Machines] = None,
    strict: bool = False,
    no_deps: bool = False,
    ignore: Optional[Names] = None,
    into: Optional[Path] = None,
    root: Optional[Path] = None,
    container_runtime: Optional[Literal["hook", "cdi"]] = None,
    for_: Optional[str] = None,
    fail_on: Optional[Literal["jit"]] = None,
    verbose: bool = False,
    config: Optional[Path] = None,
    no_config: bool = False,
    package: Optional[Names] = None,
    profiles: Optional[Paths] = None,
    python: Optional[str] = None,
    extra: Optional[Names] = None,
    group: Optional[Names] = None,
    download: bool = False,
    build: bool = False,
    isolated: bool = False,
) -> results.Check:
    """Will this run on that machine? With neither `gpu` nor `on`, the machine is this one.

    With no path, the active venv or conda environment is checked. `on` takes files, and results of
    `machine()`. Keywords that are left out come from `[tool.gpuvet]`, unless `no_config` is set.
    """
    files, saved = machine_files(on)
    return ask(
        results.Check,
        "check",
        some("paths", paths or None),
        saved,
        gpu=some("GPUs", gpu),
        driver=driver,
        min_driver=min_driver,
        glibc=glibc,
        cpu=cpu,
        on=files,
        strict=bool(strict),
        no_deps=bool(no_deps),
        ignore=ignore,
        package=package,
        profiles=profiles,
        into=into,
        python=python,
        extra=extra,
        group=group,
        download=bool(download),
        build=bool(build),
        isolated=bool(isolated),
        root=root,
        container_runtime=container_runtime,
        for_=for_,
        fail_on=fail_on,
        verbose=bool(verbose),
        config=config,
        no_config=bool(no_config),
    )


def run(
    command: Optional[Iterable[Path]] = None,
    *,
    env: Optional[Path] = None,
    gpu: Optional[Names] = None,
    driver: Optional[str] = None,
    min_driver: Optional[str] = None,
    glibc: Optional[str] = None,
    cpu: Optional[str] = None,
    on: Optional[Machines] = None,
    strict: bool = False,
    ignore: Optional[Names] = None,
    package: Optional[Names] = None,
    profiles: Optional[Paths] = None,
    fail_on: Optional[Literal["jit"]] = None,
    verbose: bool = False,
    config: Optional[Path] = None,
    no_config: bool = False,
) -> results.Run:
    """Runs the command, with this process's streams, and says why it failed.

    With no command, it imports each asked-for package of `env`, or of the active environment, and
    runs a small computation for each framework. The result is `ok` only if the command succeeded.
    """
    import tempfile  # too slow to import for every caller

    files, saved = machine_files(on)
    with tempfile.TemporaryDirectory() as folder:
        if files and saved:  # standard input is the command's
            files[-1] = os.path.join(folder, "machines.json")
            with open(files[-1], "w", encoding="utf-8") as file:
                file.write(saved)
        return ask(
            results.Run,
            "run",
            some("the command's words", command),
            answer_file=os.path.join(folder, "answer"),
            env=env,
            gpu=some("GPUs", gpu),
            driver=driver,
            min_driver=min_driver,
            glibc=glibc,
            cpu=cpu,
            on=files,
            strict=bool(strict),
            ignore=ignore,
            package=package,
            profiles=profiles,
            fail_on=fail_on,
            verbose=bool(verbose),
            config=config,
            no_config=bool(no_config),
        )


def fix(
    env: Optional[Path] = None,
    command: Optional[Iterable[Path]] = None,
    *,
    gpu: Optional[Names] = None,
    driver: Optional[str] = None,
    min_driver: Optional[str] = None,
    glibc: Optional[str] = None,
    cpu: Optional[str] = None,
    on: Optional[Machines] = None,
    strict: bool = False,
    ignore: Optional[Names] = None,
    package: Optional[Names] = None,
    profiles: Optional[Paths] = None,
    fail_on: Optional[Literal["jit"]] = None,
    isolated: bool = False,
    download: bool = False,
    apply: bool = False,
    undo: bool = False,
    timeout: Optional[int] = None,
    trials: Optional[int] = None,
    verbose: bool = False,
    config: Optional[Path] = None,
    no_config: bool = False,
) -> results.Plan:
    """Finds one plan that mends the environment. Only `apply` and `undo` change anything.

    The command must pass in a copy of the environment, where it runs several times. The result is
    `ok` if there is a plan, or if nothing is wrong.
    """
    files, saved = machine_files(on)
    return ask(
        results.Plan,
        "fix",
        some("the command's words", command),
        saved,
        environment=env,
        gpu=some("GPUs", gpu),
        driver=driver,
        min_driver=min_driver,
        glibc=glibc,
        cpu=cpu,
        on=files,
        strict=bool(strict),
        ignore=ignore,
        package=package,
        profiles=profiles,
        fail_on=fail_on,
        isolated=bool(isolated),
        download=bool(download),
        apply=bool(apply),
        undo=bool(undo),
        timeout=None if timeout is None else str(timeout),
        trials=None if trials is None else str(trials),
        verbose=bool(verbose),
        config=config,
        no_config=bool(no_config),
    )


def pick(
    *requirements: Names,
    gpu: Optional[Names] = None,
    driver: Optional[str] = None,
    min_driver: Optional[str] = None,
    glibc: Optional[str] = None,
    cpu: Optional[str] = None,
    on: Optional[Machines] = None,
    python: Optional[str] = None,
    requirement: Optional[Paths] = None,
    extra: Optional[Names] = None,
    group: Optional[Names] = None,
    torch_backend: Optional[str] = None,
    download: bool = False,
    fail_on: Optional[Literal["jit"]] = None,
    profiles: Optional[Paths] = None,
    config: Optional[Path] = None,
    no_config: bool = False,
) -> results.Picks:
    """Which are the newest releases that run on that machine?

    `requirement` names requirements files or projects. Most other keywords are as for `check`.
    """
    files, saved = machine_files(on)
    return ask(
        results.Picks,
        "pick",
        requirements,
        saved,
        gpu=some("GPUs", gpu),
        driver=driver,
        min_driver=min_driver,
        glibc=glibc,
        cpu=cpu,
        on=files,
        python=python,
        requirement=requirement,
        extra=extra,
        group=group,
        torch_backend=torch_backend,
        download=bool(download),
        fail_on=fail_on,
        profiles=profiles,
        config=config,
        no_config=bool(no_config),
    )


def inspect(
    *paths: Paths,
    kernels: bool = False,
    containers: bool = False,
    tree: bool = False,
    root: Optional[Path] = None,
) -> results.Inspection:
    """What was this built with, which GPUs does it cover, and what does it need?"""
    lists = {"kernels": bool(kernels), "containers": bool(containers), "tree": bool(tree)}
    return ask(results.Inspection, "inspect", paths, None, root=root, **lists)


def diff(
    old: Path,
    new: Path,
    *,
    gpu: Optional[Names] = None,
    driver: Optional[str] = None,
    min_driver: Optional[str] = None,
    glibc: Optional[str] = None,
    on: Optional[Machines] = None,
    strict: bool = False,
    fail_on: Optional[Literal["jit"]] = None,
    ignore: Optional[Names] = None,
    config: Optional[Path] = None,
    no_config: bool = False,
) -> results.Diff:
    """Which GPUs, drivers or systems did a new build gain or lose?

    The keywords are those of `check`, but with no machine every known GPU is compared.
    """
    files, saved = machine_files(on)
    return ask(
        results.Diff,
        "diff",
        (old, new),
        saved,
        gpu=some("GPUs", gpu),
        driver=driver,
        min_driver=min_driver,
        glibc=glibc,
        on=files,
        strict=bool(strict),
        fail_on=fail_on,
        ignore=ignore,
        config=config,
        no_config=bool(no_config),
    )


def facts(path: Path, *, output: Path, profiles: Optional[Paths] = None) -> results.Facts:
    """Saves what a check reads from a package, to judge it later without its bytes."""
    return ask(results.Facts, "facts", path, output=output, profiles=profiles)


def find(
    *components: Names,
    for_: Optional[str] = None,
    path: Optional[Paths] = None,
    prefer: Optional[Paths] = None,
    root: Optional[Path] = None,
) -> results.Installs:
    """Which copies of these are installed, and which win? A component is like "cudnn=9"."""
    folders = some("folders", path)
    return ask(
        results.Installs, "find", components, for_=for_, path=folders, prefer=prefer, root=root
    )


def devices(name: Optional[str] = None) -> results.Devices:
    """Which devices does a process see here? A name is like "GPU:1"."""
    return ask(results.Devices, "devices", name)


def machine(*files: Paths, redact: bool = False) -> results.Machines:
    """This machine, or those that the files describe. Save it with `to_json()`."""
    return ask(results.Machines, "machine", some("files", files or None), redact=bool(redact))


def stamp(
    *,
    format: Optional[Literal["python", "paddle", "tensorflow", "c", "json"]] = None,
    wheel: Optional[Paths] = None,
    output: Optional[Path] = None,
    name: Optional[str] = None,
    version: Optional[str] = None,
    version_from_tag: bool = False,
    source: Optional[Path] = None,
    from_: Optional[Paths] = None,
    archs: Optional[Names] = None,
    dialect: Optional[str] = None,
    with_: Optional[Names] = None,
    set: Optional[Mapping[str, str]] = None,
) -> results.Stamping:
    """Records how a package was built, in a generated file or in a wheel."""
    wheels = some("wheels", wheel) or []
    return ask(
        results.Stamping,
        "stamp",
        wheels[1:] or None,
        format=format,
        wheel=wheels[:1] or None,
        output=output,
        name=name,
        version=version,
        version_from_tag=bool(version_from_tag),
        source=source,
        from_=some("binaries", from_),
        archs=archs,
        dialect=dialect,
        with_=None if with_ is None else words(with_) or "none",
        set=set,
    )


def show(path: Path, *, verify: bool = False, from_: Optional[Paths] = None) -> results.BuildRecord:
    """What does a wheel, module, binary or installed package record about its build?"""
    return ask(
        results.BuildRecord, "show", path, verify=bool(verify), from_=some("binaries", from_)
    )


def explain(text: Optional[str] = None) -> results.Explanation:
    """What does this rule id, or this run-time error, mean? With no text, every rule."""
    return ask(results.Explanation, "explain", None if text is None else "-", text)
