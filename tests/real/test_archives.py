"""What people ship, against the copies that unzip, micromamba, pip, umoci, skopeo,
apptainer and mksquashfs make."""

import os
import re
import shutil
import subprocess
import sys

import pytest

import made_up
import made_up_archives as pack
from command import document, errors, refusal, run
from packages import CONDA_PACKAGES, fetch, fetch_conda_package, fetch_wheel

WHEELS = [
    "bitsandbytes",
    "cupy_cuda12x",
    "onnxruntime_gpu",
    "tensorrt",
    "torch",
    "vllm",
    "xformers",
]


def call(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def folder(tmp_path):
    """Gigabytes, which pytest would keep."""
    yield tmp_path
    shutil.rmtree(tmp_path)


def facts(path):
    files = document("inspect", "--containers", path)["files"]
    assert any(file["code"] for file in files)
    return [{**f, "path": os.path.relpath(f["path"], path), "package": None} for f in files]


@pytest.mark.parametrize("name", WHEELS)
def test_wheel_equals_its_unpacked_copy(folder, name):
    call("unzip", "-q", fetch_wheel(name), "-d", folder)
    assert facts(fetch_wheel(name)) == facts(folder)


@pytest.mark.parametrize("name", CONDA_PACKAGES)
def test_conda_package_equals_its_unpacked_copy(name):
    package, unpacked = fetch_conda_package(name)
    assert facts(package) == facts(unpacked)


@pytest.mark.parametrize("name", WHEELS)
def test_released_wheels_raise_no_false_alarm(name):
    report = document("check", fetch_wheel(name), "--gpu", "7.5;8.0;9.0;12.0")
    found = [(r["gpu"]["arch"], f["rule"]) for r in report["results"] for f in errors(r)]
    # NVIDIA added Blackwell in TensorRT 10.8.
    assert found == ([("sm_120", "library-dropped-gpu")] if name == "tensorrt" else [])


def install(site, *names):
    command = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
    command += ["--python-version=3.10", "--only-binary=:all:", "--target", site]
    command += ["--platform=manylinux_2_28_x86_64", "--platform=manylinux2014_x86_64"]
    call(*command, *map(fetch_wheel, names))


def verdicts(*arguments, **options):
    report = document("check", *arguments, "--gpu", "K80,T4,H100", **options)
    return [
        (r["verdict"], r["packages"], sorted(f["message"] for f in errors(r)))
        for r in report["results"]
    ]


def test_into_equals_installing(folder):
    site = folder / "site-packages"
    install(site, "torch")
    predicted = verdicts(fetch_wheel("xformers"), "--into", site)
    install(site, "xformers")
    assert predicted == verdicts(site)
    assert {package["name"] for package in predicted[0][1]} == {"torch", "xformers"}


def make_root(root):
    """CuPy in a venv, with this system's C and C++ libraries, NVRTC and libcuda."""
    made_up.write(
        root / "opt/venv/pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n"
    )
    install(root / "opt/venv/lib/python3.10/site-packages", "cupy_cuda12x")
    names = r"\t(?:ld-linux|lib(?:c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so).*x86-64.* => (.*)"
    system = root / "usr/lib/x86_64-linux-gnu"
    system.mkdir(parents=True)
    for path in re.findall(names, call("/sbin/ldconfig", "-p")):
        shutil.copy(path, system)
    for path in fetch("compilers-12.6").rglob("libnvrtc*"):
        shutil.copy(path, system)
    (root / "lib").symlink_to("usr/lib")
    compat = next(fetch("compat-13.2").rglob("libcuda.so.595*"))
    target = root / "usr/local/cuda/compat"
    target.mkdir(parents=True)
    shutil.copy(compat, target)
    (target / "libcuda.so.1").symlink_to(compat.name)


def test_images_give_the_environments_verdict(folder):
    layout, root = f"{folder}/layout:demo", folder / "bundle/rootfs"
    call("umoci", "init", "--layout", folder / "layout")
    call("umoci", "new", "--image", layout)
    call("umoci", "unpack", "--rootless", "--image", layout, folder / "bundle")
    make_root(root)
    stale = made_up.fatbin(root / "app/stale.fatbin", "sm_50")
    call("umoci", "repack", "--refresh-bundle", "--image", layout, folder / "bundle")
    stale.unlink()
    call("umoci", "repack", "--image", layout, folder / "bundle")
    call("umoci", "config", "--image", layout, "--config.env", "NVIDIA_REQUIRE_CUDA=cuda>=11.0")
    copy = ["skopeo", "--insecure-policy", "copy", f"oci:{layout}"]
    call(*copy, f"docker-archive:{folder}/docker.tar:demo:latest")
    call(*copy, "--dest-compress-format=zstd", f"oci-archive:{folder}/oci.tar")
    call(*copy, f"dir:{folder}/dir")
    expected = verdicts("/opt/venv", "--root", root)
    assert [verdict for verdict, _, _ in expected] == ["fails", "runs", "runs"]
    for name in ("layout", "docker.tar", "oci.tar", "dir"):
        assert verdicts(folder / name) == expected
    # That libcuda's own note lists branch 570, and not 550, on which only some runtimes load it.
    for driver, rules in (("570", ["driver-mismatch"]), ("550", [])):
        report = document("check", folder / "docker.tar", "--gpu", "RTX 3060", "--driver", driver)
        assert [finding["rule"] for finding in errors(report["results"][0])] == rules


def apptainer(folder, *arguments):
    programs = fetch("apptainer") / "bin"
    env = {"PATH": f"{programs}:/usr/bin:/bin", "HOME": str(folder), "TMPDIR": str(folder)}
    subprocess.run([programs / "apptainer", "--silent", *arguments], check=True, env=env)


def test_cluster_images_give_the_environments_verdict(folder):
    root = folder / "root"
    make_root(root)
    shutil.rmtree(root / "usr/local")
    expected = verdicts("/opt/venv", "--root", root)
    assert [verdict for verdict, _, _ in expected] == ["fails", "runs", "runs"]
    quick = "-Xcompression-level 1"
    for compressor in (f"gzip {quick}", f"zstd {quick}", "lzo -Xalgorithm lzo1x_1", "lz4", "xz"):
        image = pack.squashfs(folder / "image.sqsh", root, "-comp", *compressor.split())
        assert verdicts(image) == expected, compressor
    # The C++ library is now in reach only through the definition's own variables.
    (root / "opt/lib").mkdir()
    shutil.move(root / "usr/lib/x86_64-linux-gnu/libstdc++.so.6", root / "opt/lib")
    assert verdicts("/opt/venv", "--root", root) != expected
    definition = f"""Bootstrap: scratch
%setup
    cp -a {root}/. $APPTAINER_ROOTFS
%environment
    export LD_LIBRARY_PATH=/opt/lib:$LD_LIBRARY_PATH
"""
    apptainer(
        folder,
        "build",
        "--sandbox",
        folder / "sandbox",
        made_up.write(folder / "app.def", definition),
    )
    assert verdicts(folder / "sandbox") == expected
    assert verdicts("/opt/venv", "--root", folder / "sandbox") == expected
    for options in ([], ["--mksquashfs-args", f"-comp zstd {quick}"]):
        apptainer(folder, "build", "--force", *options, folder / "app.sif", folder / "sandbox")
        assert verdicts(folder / "app.sif") == expected
    apptainer(folder, "overlay", "create", "--size", "64", folder / "app.sif")
    assert "ext3 overlay" in refusal("inspect", folder / "app.sif")


def test_html_in_chromium(tmp_path):
    """The page has no script, so one is put in a page around it."""
    wheels = [fetch_wheel("xformers"), fetch_wheel("bitsandbytes")]
    page = run("check", *wheels, "--gpu", "V100,A100", "--format", "html").stdout
    made_up.write(tmp_path / "report.html", page)
    probe = """<iframe src="report.html" width=1200 height=800 onload="
        const page = this.contentDocument, cells = [...page.querySelectorAll('.grid a')];
        const text = page.querySelector(cells[3].hash), before = text.parentNode.open;
        const colours = new Set(cells.map(cell => getComputedStyle(cell).backgroundColor));
        const bar = page.querySelector('.bar div').offsetWidth > 0;
        cells[3].click();
        setTimeout(() => document.title = [cells.map(cell => cell.textContent), colours.size, bar,
            before, text.parentNode.open].join(' '), 500)"></iframe>"""
    url = made_up.write(tmp_path / "probe.html", probe).as_uri()
    options = ["--headless", "--no-sandbox", "--allow-file-access-from-files"]
    options += ["--disable-background-networking", "--virtual-time-budget=3000"]
    shown = call("chromium", *options, f"--user-data-dir={tmp_path}/profile", "--dump-dom", url)
    assert "<title>fails,runs,runs,runs 2 true false true</title>" in shown
