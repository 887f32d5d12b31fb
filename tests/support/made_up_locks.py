"""Writes locks for wheels that the tests have made."""

import hashlib

import made_up

INDEX = "https://example.invalid/files"


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def wheel_table(wheel, index=INDEX, digest=None):
    """With no index, the lock names the wheel's own path."""
    place = f'url = "{index}/{wheel.name}"' if index else f'path = "{wheel}"'
    hashes = f'hashes = {{sha256 = "{digest or sha256(wheel)}"}}'
    return f"{{{place}, size = {wheel.stat().st_size}, {hashes}}}"


def pylock(path, *wheels, **options):
    text = 'lock-version = "1.0"\ncreated-by = "tests"\n'
    for wheel in wheels:
        name, version = wheel.name.split("-")[:2]
        text += f'[[packages]]\nname = "{name}"\nversion = "{version}"\n'
        text += f"wheels = [{wheel_table(wheel, **options)}]\n"
    return made_up.write(path, text)


def fake_pip(folder, wheel, status=0):
    """Variables for a pip that logs its options and gives this wheel, or fails."""
    script = f"""#!/bin/sh
echo "$@" >>{folder}/pip.log
[ {status} = 0 ] || {{ echo "ERROR: no route to $(cat)" >&2; exit {status}; }}
for word; do case $word in --dest=*) dest=${{word#--dest=}} ;; esac; done
mkdir -p "$dest" && cp {wheel} "$dest"
"""
    made_up.write(folder / "bin" / "pip", script).chmod(0o755)
    for tool in ("cat", "cp", "mkdir"):
        if not (folder / "bin" / tool).exists():
            (folder / "bin" / tool).symlink_to(f"/bin/{tool}")
    return {"PATH": str(folder / "bin"), "XDG_CACHE_HOME": str(folder / "cache")}
