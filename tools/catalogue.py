"""Rebuilds catalogue/catalogue.bin from catalogue/pins.txt. `./dev catalogue` runs it.

What the catalogue has already is carried over. Other wheels are fetched one at a time and deleted,
and their facts are kept, so that a run can be resumed. Give --afresh once gpuvet reads anything
differently.
"""

import argparse
import datetime
import fnmatch
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import tomllib

from catalogue_file import Packer, Unpacker, compact
from packages import CACHE

ROOT = Path(__file__).parent.parent
FOLDER = ROOT / "catalogue"
GPUVET = os.environ.get("GPUVET", str(ROOT / "build" / "gpuvet"))
KEPT = CACHE / "catalogue"
PLATFORM = {"--python-version": "3.12", "--python-platform": "x86_64-manylinux_2_28"}
MAX_BYTES = 30_000_000
FOR_ONE_PYTHON = re.compile(r"-cp3(\d+)-cp3\1(t?)-manylinux")
WHEEL_KEYS = ("name", "version", "file_name", "sha256", "size")

Wheel = dict[str, Any]


def lines_of(name: str) -> list[str]:
    lines = (FOLDER / name).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


WITHOUT_GPU_CODE = [word for line in lines_of("without-gpu-code.txt") for word in line.split()]


def needs_facts(name: str) -> bool:
    """The opposite of is_known_without_gpu_code() in src/facts/catalogue.c."""
    is_listed = any(fnmatch.fnmatchcase(name, word) for word in WITHOUT_GPU_CODE)
    return bool(re.search(r"cuda|gpu|rocm|-cu1\d", name)) or not is_listed


def pins_of(line: str) -> list[str]:
    return [word for word in line.split() if not word.startswith("--")]


def resolve(line: str) -> list[Wheel]:
    """The wheels that uv would install."""
    pins = pins_of(line)
    kept = KEPT / f"{pins[0]}.toml"
    if not kept.exists():
        options = PLATFORM | dict(word.split("=") for word in line.split() if word not in pins)
        command = ["uv", "pip", "compile", "-", "-q", "--no-config", "--only-binary=:all:"]
        command += ["--format=pylock.toml", *map("=".join, options.items())]
        kept.write_text(subprocess.check_output(command, input="\n".join(pins), text=True))
    return [chosen_wheel(package) for package in tomllib.loads(kept.read_text())["packages"]]


def preference(file_name: str) -> tuple[bool, bool, int]:
    parts = file_name.split("-")
    build = int(re.split(r"\D", parts[2])[0]) if len(parts) == 6 else -1
    return "manylinux" in file_name, bool(FOR_ONE_PYTHON.search(file_name)), build


def chosen_wheel(package: dict[str, Any]) -> Wheel:
    by_name = {unquote(Path(urlsplit(w["url"]).path).name): w for w in package["wheels"]}
    name = max(by_name, key=preference)
    return {
        "name": package["name"],
        "version": package["version"],
        "file_name": name,
        "sha256": by_name[name]["hashes"]["sha256"],
        "size": by_name[name]["size"],
        "url": by_name[name]["url"],
    }


def facts_path(wheel: Wheel) -> Path:
    return KEPT / f"{wheel['file_name']}.json.gz"


def fetch_facts(wheel: Wheel) -> None:
    print(wheel["file_name"], flush=True)
    tagged = FOR_ONE_PYTHON.search(wheel["file_name"])
    python = f"3.{tagged[1]}" if tagged else PLATFORM["--python-version"]
    with tempfile.TemporaryDirectory(dir=KEPT) as folder:
        command = [sys.executable, "-m", "pip", "download", "-q", "--no-cache-dir", "--no-deps"]
        command += ["--only-binary=:all:", f"--python-version={python}", "--dest", folder]
        command += [
            f"--platform={tag}" for tag in wheel["file_name"][:-4].split("-")[-1].split(".")
        ]
        subprocess.run([*command, wheel["url"]], check=True)
        saved = Path(folder, "facts.json")
        command = [GPUVET, "facts", str(Path(folder, wheel["file_name"])), "-o", str(saved)]
        result = json.loads(subprocess.check_output([*command, "--json"]))
        if result["sha256"] != wheel["sha256"]:
            sys.exit(f"{wheel['file_name']}: its hash is not the one that the index gives")
        saved.write_bytes(gzip.compress(saved.read_bytes(), 1))
        saved.rename(facts_path(wheel))


def facts_of(wheel: Wheel, earlier: Unpacker | None) -> dict[str, Any]:
    if not facts_path(wheel).exists():
        carried = earlier.facts(wheel["sha256"]) if earlier else None
        if carried:
            return carried
        fetch_facts(wheel)
    return dict(json.loads(gzip.decompress(facts_path(wheel).read_bytes())))


def pythons_of(name: str) -> dict[str, list[str]]:
    """For each release, the Pythons for which it has an x86-64 wheel. pip logs every file."""
    kept = KEPT / f"{name}.pythons.json"
    if not kept.exists():
        command = [sys.executable, "-m", "pip", "index", "versions", name, "-vv"]
        log = subprocess.run(command, capture_output=True, text=True).stdout
        found = defaultdict(set)
        for file_name in re.findall(r"/([^/ ]+_x86_64\.whl)", log):
            if tagged := FOR_ONE_PYTHON.search(file_name):
                found[file_name.split("-")[1]].add(f"3.{tagged[1]}{tagged[2]}")
        kept.write_text(json.dumps({version: sorted(found[version]) for version in found}))
    return dict(json.loads(kept.read_text()))


def requirements_of(facts: dict[str, Any]) -> bytes:
    metadata = re.compile(r"[^/]*\.dist-info/METADATA")
    text = next(file["text"] for file in facts["files"] if metadata.fullmatch(file["name"]))
    return "\n".join(re.findall(r"^Requires-Dist: *(.*?)\r?$", text, re.MULTILINE)).encode()


def record_of(wheel: Wheel, packer: Packer, earlier: Unpacker | None) -> Wheel:
    if not needs_facts(wheel["name"]):
        return {key: wheel[key] for key in ("name", "version", "file_name")}
    facts = facts_of(wheel, earlier)
    record = {key: wheel[key] for key in WHEEL_KEYS}
    record["requires"] = packer.add(requirements_of(facts))
    record["part"] = packer.add_wheel(wheel["name"], facts)
    if FOR_ONE_PYTHON.search(wheel["file_name"]):
        record["pythons"] = pythons_of(wheel["name"])[wheel["version"]]
    return record


def pack(stacks: dict[str, list[Wheel]], earlier: Unpacker | None) -> bytes:
    packer = Packer()
    # One wheel stands for a release, whichever Python it was resolved for.
    wheels: dict[tuple[str, str], Wheel] = {}
    for wheel in (wheel for stack in stacks.values() for wheel in stack):
        wheels.setdefault((wheel["name"], wheel["version"]), wheel)
    order = sorted(wheels, key=lambda release: release[0])
    places = {release: place for place, release in enumerate(order)}
    asked = [[pin.partition("==")[0] for pin in pins_of(line)] for line in stacks]
    index = {
        "date": datetime.date.today().isoformat(),
        "roots": asked[0],
        "asked": list(dict.fromkeys(name for names in asked for name in names)),
        "wheels": [record_of(wheels[release], packer, earlier) for release in order],
        "lines": list(stacks),
        "stacks": [[places[w["name"], w["version"]] for w in stack] for stack in stacks.values()],
    }
    return packer.finish(compact(index))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--afresh", action="store_true", help="resolve and fetch all again")
    is_afresh = parser.parse_args().afresh
    if is_afresh:
        shutil.rmtree(KEPT, ignore_errors=True)
    KEPT.mkdir(parents=True, exist_ok=True)
    earlier = None if is_afresh else Unpacker((FOLDER / "catalogue.bin").read_bytes())
    carried = earlier.stacks() if earlier else {}
    stacks = {line: carried.get(line) or resolve(line) for line in lines_of("pins.txt")}
    packed = pack(stacks, earlier)
    if len(packed) > MAX_BYTES:
        sys.exit(f"The catalogue would have {len(packed)} bytes; drop its oldest pins")
    (FOLDER / "catalogue.bin").write_bytes(packed)
    print(f"The catalogue has {len(packed)} bytes")


if __name__ == "__main__":
    main()
