"""The table of dropped names, with the real import on both sides of each bound as the oracle."""

import subprocess
import sys

import pytest

from command import document

WINDOWS = "barthann bartlett blackman blackmanharris bohman boxcar chebwin cosine exponential"
WINDOWS += " flattop gaussian general_gaussian hamming hann kaiser nuttall parzen triang tukey"
SCIPY = {
    "scipy.linalg": "tri tril triu kron",
    "scipy.signal": f"{WINDOWS} cascade cwt daub morlet morlet2 qmf ricker",
    "scipy.special": "clpmn lpmn lpn sph_harm",
}
NUMPY = {"numpy": "bool complex float int long object str typeDict unicode"}
RELEASES = {
    **{f"numpy=={version}": NUMPY for version in ("1.23.5", "1.24.0", "1.26.4", "2.0.0")},
    **{f"scipy==1.{minor}.0": SCIPY for minor in range(12, 18)},
    **{
        f"pillow=={version}": {"PIL.Image": "ANTIALIAS CUBIC LINEAR"}
        for version in ("9.5.0", "10.0.0")
    },
    # Early releases of 2 are missed, since a function there seems to write its caller's globals.
    **{f"pydantic=={version}": {"pydantic": "BaseSettings"} for version in ("1.10.13", "2.6.0")},
    "packaging": {"inspect": "formatargspec getargspec"},
}


@pytest.mark.parametrize("pin", RELEASES)
def test_a_name_is_missing_exactly_where_its_import_raises(pin, tmp_path):
    prefix = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
    python = prefix / "bin" / "python"
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--no-compile", "--only-binary=:all:", pin],
        check=True,
    )
    (site,) = prefix.glob("lib/*/site-packages")
    (site / "app-1.dist-info").mkdir()
    (site / "app-1.dist-info/METADATA").write_text("Name: app\nVersion: 1\n")
    (site / "app-1.dist-info/RECORD").write_text("app.py,,\n")
    for module, names in RELEASES[pin].items():
        for name in names.split():
            (site / "app.py").write_text(f"from {module} import {name}\n")
            raises = subprocess.run([python, "-Bc", "import app"], capture_output=True).returncode
            (result,) = document("check", prefix, "--package", "app", "--gpu", "A100")["results"]
            rules = [finding["rule"] for finding in result["findings"]]
            assert ("name-missing" in rules) == bool(raises), (module, name)
