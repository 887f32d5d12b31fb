"""Runs a command in one of the environments of tests/real/cases."""

# A private mount namespace hides this machine's toolkit, and keeps the case as it was built.
ENTER = """
for d in /usr/local/cuda*; do [ ! -d "$d" ] || [ -L "$d" ] || mount -t tmpfs none "$d"; done
mount --bind -o ro "$D" "$D"
[ ! -f "$D/$STATE.env" ] || . "$D/$STATE.env"
[ -z "$DRIVER" ] || export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$DRIVER"
[ -z "$DRIVER" ] || export TRITON_LIBCUDA_PATH="$DRIVER"
exec "$@"
"""


def inside(folder, state, home, driver=""):
    """The options with which a command runs as a user of that environment would run it."""
    variables = {"D": folder, "STATE": state, "HOME": home, "DRIVER": driver}
    return {
        "prefix": ["unshare", "--map-root-user", "--mount", "--net", "sh", "-ec", ENTER, "sh"],
        "env": {"PATH": "/usr/bin:/bin", **{key: str(text) for key, text in variables.items()}},
        "cwd": home,
    }
