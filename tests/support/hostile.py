"""Software and machines in which every name is an attack, and each command that can be put to them.

Each name begins with a word that tells where it was put, so a test can see that it came through.
"""

import json
import subprocess

import made_up
import made_up_archives as pack
import made_up_installs
import mock_driver
from command import FIXTURES
from made_up_environment import Environment

TERMINAL = "\x1b]0;x\x07\x9b2J\x7f\u202e\u2066\u2028"
MARKUP = "<img src=x onerror=a>&lt;[a](b)![](c)|**b**```www.a.b"
SHELL = "'\"`>run`$(>run)\\%s"
ONE_LINE = TERMINAL + MARKUP + SHELL
FORGERY = "\r\nforged\n"
NOT_UTF8 = "\udcff\udcc0\udc9b"


def name(place, rest=ONE_LINE + FORGERY + NOT_UTF8):
    return f"{place}-{rest}"


def in_json(place):
    return name(place, ONE_LINE + FORGERY)


def raw(text):
    return text.encode(errors="surrogateescape")


def library(path, *items, links=(), soname="", symbol="", section="", **options):
    """Tools would choke on the names, so plain ones of the same length are replaced afterwards."""
    wanted = [soname, symbol, section, *links]
    plain = [letter * len(raw(text)) for letter, text in zip("JKQVWXYZ", wanted)]
    made_up.library(
        path.with_name(path.name[:9] + ".tmp"),
        *items,
        source=made_up.calls_source(plain[1]) if symbol else "",
        section=plain[2] or ".nv_fatbin",
        links=plain[3:],
        flags=[*options.get("flags", ()), *([f"-Wl,-soname,{plain[0]}"] if soname else [])],
    ).rename(path)
    data = path.read_bytes()
    for old, new in zip(plain, wanted):
        data = data.replace(old.encode(), raw(new))
    return made_up.write(path, data)


def code(targets="sm_70"):
    return made_up.container(targets, [name("kernel")])


def binaries(top):
    folder = top / name("folder")
    folder.mkdir()
    library(
        folder / f"{name('file')}.so",
        code(),
        soname=name("soname"),
        section=name("section"),
        links=[name("needed")],
        flags=["-Wl,-z,execstack"],
    )
    library(folder / "libuser.so", code("sm_80"), symbol=name("symbol"))
    made_up.write(folder / f"{name('damaged')}.so", "")
    member = made_up.write(top / name("object", ONE_LINE), code())
    subprocess.run(["ar", "rc", folder / "lib.a", member], check=True)
    return folder


def package(top, package_name):
    """An environment whose one package has lost a file, so that the fix names the package."""
    environment = Environment(top / "venv")
    module = environment.library("demo/_C.so", "sm_80", links=["libgone.so.1"])
    lost = environment.library("demo/libgone.so.1")
    record = environment.record("demo", "1", module, lost)
    made_up.write(
        record.with_name("METADATA"),
        raw(f"Name: {package_name}\nVersion: {name('version', ONE_LINE + NOT_UTF8)}\n"),
    )
    lost.unlink()
    return environment.prefix


def archives(top, folder):
    in_ascii = ONE_LINE.encode("ascii", "ignore").decode()  # libzip refuses controls in UTF-8
    members = {
        f"{name('member', in_ascii + FORGERY)}.fatbin": code(),
        "a.so": folder / "libuser.so",
    }
    requires = [name("nvidia-requirement", ONE_LINE)]
    settings = {f"NVIDIA_REQUIRE_{in_json('variable')[:30]}": in_json("condition")}
    layer = {f"{name('layer')}.fatbin": code()}
    return [
        pack.wheel(top, name("wheel", in_ascii), members, requires=requires),
        pack.conda_package(top / "a.tar.bz2", in_json("conda"), members),
        pack.docker_archive(top / "image.tar", [layer], settings),
    ]


def machines(top):
    gpus = [{"name": in_json("gpu"), "arch": "sm_80", "uuid": in_json("uuid")}]
    hidden = [{"name": "H100", "arch": "sm_90", "hidden": True}]
    listed = [
        {"name": in_json("host"), "driver": "570.86.15", "gpus": gpus},
        {"name": "b", "driver": "570.86.15", "gpus": hidden, "visible_devices": in_json("visible")},
    ]
    made_up.write(top / "machines/saved", json.dumps({"schema": 1, "machines": listed}))
    pasted = f"GPU 0: {name('pasted', ONE_LINE + NOT_UTF8)} (UUID: GPU-a)\n"
    made_up.write(top / "machines" / name("source"), raw(pasted))
    return top / "machines"


def stamp(top):
    build = {key: in_json(f"stamp-{key}") for key in ("name", "version", "commit")}
    build["extra"] = {in_json("stamp-key"): in_json("stamp-value")}
    return made_up.write(top / "stamp.json", json.dumps({"schema": 1, "build": build}))


def installs(top):
    """cuDNN is for another CUDA, so that there are warnings too."""
    prefix = top / name("prefix")
    made_up_installs.runtime(prefix, "12.4.127")
    made_up_installs.cudnn(prefix, "9.1.0", 11080)
    return prefix


def driver(top):
    gpu = mock_driver.A100._replace(name=name("live", ONE_LINE + NOT_UTF8))
    return mock_driver.environment(mock_driver.build(top / "driver"), [gpu])


def commands(top):
    """Each is the arguments, and the formats that it has beside text and JSON."""
    folder, on, prefix = binaries(top), machines(top), installs(top)
    inputs = [folder, package(top, name("package", ONE_LINE)), *archives(top, folder)]
    settings = ["--name", in_json("typed"), "--version=1", "--with=none", "--source", folder]
    return [
        (("check", *inputs, "--on", on), ["markdown", "html", "sarif", "junit"]),
        (("check", folder / "libuser.so", "--for", "cuda=12"), []),
        (("check", inputs[2], "--into", inputs[1], "--gpu", "A100"), []),
        (("inspect", *inputs, "--kernels", "--containers", "--tree"), []),
        (("inspect", folder / f"{name('file')}.so", "--kernels"), []),
        (("inspect", folder / "lib.a", "--containers"), []),
        (("diff", FIXTURES / "libkernels.so", folder), []),
        (("find", "--path", prefix), ["shell", "cmake"]),
        (("find", "cudnn", "--path", prefix), ["tensorflow"]),
        (("machine", on), []),
        (("show", stamp(top)), []),
        (("show", top / "stamp.json", "--verify", "--from", folder / "libuser.so"), []),
        (("stamp", "--format", "json", "-o", top / name("output"), *settings), []),
        (("explain", f"{name('log')} no kernel image is available"), []),
    ]
