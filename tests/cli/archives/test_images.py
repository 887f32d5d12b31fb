import hashlib
import json
import platform
import re
import struct
import subprocess

import pytest

import made_up
import made_up_archives as pack
import made_up_installs
from command import check, document, errors, outcome, refusal
from made_up_environment import Environment

NATIVE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
# Shortened from NVIDIA's own images.
REQUIRE = "cuda>=12.8 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=535,driver<536"


def code(targets):
    return made_up.containers(targets)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """A layer with a C library, and a venv whose module needs a library in /opt/lib."""
    root = tmp_path_factory.mktemp("root")
    environment = Environment(root / "opt/venv")
    module = environment.library("demo/_C.so", "sm_80 sm_86", links=["libhelp.so.1"])
    environment.record("demo", "1.0", module)
    made_up.library(root / "opt/lib/libhelp.so.1")
    listing = subprocess.check_output(["ldd", environment.python], text=True)
    for path in re.findall(r"(/\S+) \(", listing):
        with open(path, "rb") as library:
            place = path[1:] if "ld-linux" in path else "usr/lib/system/" + path.split("/")[-1]
            made_up.write(root / place, library.read())
    made_up.write(root / "etc/ld.so.conf", "include /etc/ld.so.conf.d/*.conf\n")
    made_up.write(root / "etc/ld.so.conf.d/system.conf", "/usr/lib64\n/usr/lib/system\n")
    return pack.files_of(root)


def image(tmp_path, *layers, **env):
    return pack.oci_layout(tmp_path / "image", env, **{NATIVE: layers})


def judged(path, **options):
    return document("check", path, "--gpu", "A100", **options)["results"][0]


def test_layers_whiteouts_and_links(tmp_path):
    layers = [
        {"a/gone.fatbin": code("sm_50"), "b/old.fatbin": code("sm_52"), "c.fatbin": code("sm_60")},
        {"a/.wh.gone.fatbin": "", "b/new.fatbin": code("sm_80"), "b/.wh..wh..opq": ""},
        {"short": pack.link("/a"), "c.fatbin": code("sm_86")},
        {"short/through.fatbin": code("sm_90")},
    ]
    layout = image(tmp_path, *layers)
    packed = made_up.write(tmp_path / "oci", pack.tar_bytes(pack.files_of(layout)))
    for path in (layout, packed, pack.docker_archive(tmp_path / "saved", layers)):
        files = document("inspect", path)["files"]
        assert {file["path"]: list(file["code"][0]["targets"]) for file in files} == {
            "/a/through.fatbin": ["sm_90"],
            "/b/new.fatbin": ["sm_80"],
            "/c.fatbin": ["sm_86"],
        }


def test_only_the_images_own_settings_count(tmp_path, base):
    bare = judged(image(tmp_path, base), env={"LD_LIBRARY_PATH": "/opt/lib"})
    assert outcome(bare) == "fails library-missing"
    result = judged(image(tmp_path, base, LD_LIBRARY_PATH="/opt/lib"))
    assert result["packages"] == [{"name": "demo", "version": "1.0", "verdict": "runs"}]
    configured = image(tmp_path, base, {"etc/ld.so.conf.d/own.conf": "/opt/lib # ours\n"})
    assert outcome(judged(configured)) == "runs"
    files = document("inspect", configured)["files"]
    assert [file["package"] for file in files if file["code"]] == ["demo"]
    assert outcome(check(configured, "A100", None, "--glibc", "2.1")) == "runs"
    assert outcome(check(configured, "T4")) == "fails no-kernel-image"


def test_caches_and_unused_vendor_libraries_do_not_count(tmp_path):
    layer = {
        "root/.cache/k.fatbin": code("sm_50"),
        "usr/lib/libcublas.so.12": made_up.library(tmp_path / "libcublas.so.12", "sm_50"),
    }
    assert outcome(judged(image(tmp_path, layer))) == "cpu-only no-gpu-code"


def test_the_targets_platform_is_taken(tmp_path):
    layers = {"amd64": [{"k.fatbin": code("sm_80")}], "arm64": [{"k.fatbin": code("sm_90")}]}
    path = pack.oci_layout(tmp_path, **layers)
    assert check(path, "A100", None, "--cpu", "x86_64")["verdict"] == "runs"
    assert check(path, "A100", None, "--cpu", "aarch64")["verdict"] == "fails"


@pytest.mark.parametrize(
    ("env", "gpu", "driver", "verdict"),
    [
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "A100", "570", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "A100", "550.144.03", "fails"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "A100", "535", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "NVIDIA-A100-SXM4-80GB", "535", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "nvidia_l4-vws", "535", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "a100sxm", "535", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "RTX 3090", "535", "fails"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "8.6", "535", "unknown"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE}, "A100", None, "runs"),
        ({"NVIDIA_REQUIRE_CUDA": REQUIRE, "NVIDIA_DISABLE_REQUIRE": "1"}, "A100", "550", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": "cuda>=12", "NVIDIA_REQUIRE_X": "ARCH>8"}, "A100", "550", "fails"),
        ({"NVIDIA_REQUIRE_CUDA": "cuda>=12 nonsense"}, "A100", "550", "runs"),
        ({"NVIDIA_REQUIRE_CUDA": "nonsense cuda>=12"}, "A100", "550", "fails"),
        ({"NVIDIA_REQUIRE_JETPACK": "csv-mounts=all"}, "A100", "550", "runs"),
        ({"CUDA_VERSION": "12.8.1"}, "A100", "550", "fails"),
        ({"CUDA_VERSION": "12.8.1", "NVIDIA_REQUIRE_CUDA": ""}, "A100", "550", "fails"),
        ({"CUDA_VERSION": "12.4.1"}, "A100", "550", "runs"),
    ],
)
def test_the_runtimes_gate(tmp_path, env, gpu, driver, verdict):
    path = image(tmp_path, {"k.fatbin": code("sm_80")}, **env)
    assert check(path, gpu, driver, "--container-runtime", "cdi")["verdict"] == "runs"
    assert check(path, gpu, driver)["verdict"] == ("runs" if verdict == "runs" else "unknown")
    result = check(path, gpu, driver, "--container-runtime", "hook")
    assert outcome(result) == (verdict if verdict != "fails" else "fails image-requirement")
    for finding in errors(result):
        (contents,) = finding["evidence"]
        assert contents["text"].startswith("runs")
        assert result["min_driver"] == "525.60.13"


@pytest.fixture(scope="module")
def compat_layer(tmp_path_factory):
    """Code for CUDA 13, and a cuda-compat of branch 580 that serves 535, 570 and 580."""
    folder = tmp_path_factory.mktemp("compat")
    text = json.dumps({"driver": [535, 570, 580]}).encode() + b"\0\0\0\0"
    note = struct.pack("<III", 19, len(text), 1) + b"NVIDIA Corporation\0\0" + text + bytes(3)
    source = made_up.section_source(".note.cuda.fwd_compatibility", note)
    return {
        "k.fatbin": made_up.container("sm_80", toolkit=130),
        "usr/local/cuda": pack.link("cuda-13.0"),
        "usr/local/cuda-13.0/compat/libcuda.so.1": pack.link("libcuda.so.580.65.06"),
        "usr/local/cuda-13.0/compat/libcuda.so.580.65.06": made_up.library(
            folder / "libcuda.so.1", source=source
        ),
        "etc/ld.so.conf": "include ld.so.conf.d/*.conf",
        "etc/ld.so.conf.d/x86_64-linux-gnu.conf": "/usr/lib/x86_64-linux-gnu",
    }


@pytest.mark.parametrize(
    ("conf", "gpu", "driver", "expected", "error"),
    [
        (None, "A100", "535", "runs", None),
        (None, "A100", "550", "fails driver-too-old", None),
        (None, "A100", "590", "runs", None),
        (None, "RTX 3060", "570", "fails driver-mismatch driver-too-old", "804"),
        (None, "8.6", "570", "unknown", None),
        (None, "A100", "580.10", "runs", None),
        (None, "RTX 3060", "580.10", "unknown", None),
        ("00-compat.conf", "A100", "590", "fails driver-mismatch", "803"),
        ("zz-compat.conf", "A100", "590", "runs", None),
    ],
)
def test_cuda_compat(tmp_path, compat_layer, conf, gpu, driver, expected, error):
    setting = {f"etc/ld.so.conf.d/{conf}": "/usr/local/cuda/compat"} if conf else {"empty": ""}
    result = check(image(tmp_path, compat_layer, setting), gpu, driver)
    assert outcome(result) == expected
    assert not error or any(error in finding["symptom"] for finding in errors(result))


def test_runtimes_disagree_on_a_branch_that_compat_does_not_list(tmp_path, compat_layer):
    result = check(image(tmp_path, compat_layer, {"k.fatbin": code("sm_80")}), "A100", "550")
    (finding,) = result["findings"]
    assert (result["verdict"], finding["rule"]) == ("unknown", "driver-mismatch")
    assert "before 1.20" in finding["evidence"][0]["text"]


@pytest.mark.parametrize(
    ("env", "link", "lacks"),
    [
        ({}, "libcuda.so.1", None),
        ({}, "libnvcuvid.so.1", "video"),
        ({"CUDA_VERSION": "12.0"}, "libnvcuvid.so.1", None),
        ({"NVIDIA_DRIVER_CAPABILITIES": "all"}, "libnvcuvid.so.1", None),
        ({"NVIDIA_DRIVER_CAPABILITIES": "compute,video"}, "libnvcuvid.so.1", None),
        ({"NVIDIA_DRIVER_CAPABILITIES": "compute"}, "libnvidia-ml.so.1", "utility"),
        ({"NVIDIA_DRIVER_CAPABILITIES": "utility"}, "libcuda.so.1", "compute"),
    ],
)
def test_the_hook_brings_only_what_the_capabilities_name(tmp_path, env, link, lacks):
    path = image(
        tmp_path, {"a.so": made_up.library(tmp_path / "a.so", "sm_80", links=[link])}, **env
    )
    hook, cdi = (check(path, "A100", "580", "--container-runtime", m) for m in ("hook", "cdi"))
    verdicts = [result["verdict"] for result in (hook, cdi, check(path, "A100", "580"))]
    assert verdicts == (["fails", "runs", "unknown"] if lacks else ["runs"] * 3)
    for finding in errors(hook):
        granted = re.search(r"NVIDIA_DRIVER_CAPABILITIES=(\S+)", finding["fix"])[1]
        assert lacks in granted.split(",")


def test_an_unknown_runtime_is_refused(tmp_path):
    assert "hook or cdi" in refusal("check", tmp_path, "--gpu", "T4", "--container-runtime", "x")


def test_the_runtime_makes_the_loaders_cache_anew(tmp_path, base):
    helper = made_up.library(tmp_path / "root/opt/lib/libhelp.so.1")
    made_up_installs.loader_cache(tmp_path / "root", helper)
    path = image(tmp_path, base, {"etc/ld.so.cache": tmp_path / "root/etc/ld.so.cache"})
    assert outcome(judged(path)) == "fails library-missing"


def test_damaged_images(tmp_path):
    layers = [{"k.fatbin": code("sm_80"), "notes": "right"}]
    saved = pack.docker_archive(tmp_path / "saved", layers)
    made_up.write(saved, saved.read_bytes().replace(b"right", b"wrong"))
    assert "checksum is wrong" in refusal("inspect", saved)
    layout = image(tmp_path, *layers)
    (blob,) = (p for p in layout.glob("blobs/*/*") if p.read_bytes().startswith(b"\x1f\x8b"))
    made_up.write(blob, blob.read_bytes()[:-9])
    assert "checksum is wrong" in refusal("inspect", layout)
    blob.unlink()
    assert blob.name in refusal("inspect", layout)
    made_up.write(layout / "index.json", '{"manifests": [{"digest": "sha256:../../../saved"}]}')
    assert "digest" in refusal("inspect", layout)


def rewrite_index(layout, change):
    """`change` gets the descriptors of the platforms, and a function that stores a blob."""

    def store(data, algorithm="sha256"):
        digits = hashlib.new(algorithm, data).hexdigest()
        made_up.write(layout / "blobs" / algorithm / digits, data)
        return {"digest": f"{algorithm}:{digits}"}

    (top,) = json.loads((layout / "index.json").read_text())["manifests"]
    platforms = json.loads(blob_path(layout, top).read_text())["manifests"]
    made_up.write(layout / "index.json", json.dumps({"manifests": change(platforms, store)}))
    return layout


def blob_path(layout, descriptor):
    return layout / "blobs" / descriptor["digest"].replace(":", "/")


def test_sha512_digests_and_entries_of_other_types(tmp_path):
    layout = image(tmp_path, {"k.fatbin": code("sm_80")})

    def change(platforms, store):
        artifact = {"config": {**store(b"\0"), "mediaType": "application/x-model"}, "layers": []}
        return [
            {**store(b"not JSON"), "mediaType": "application/xml"},
            store(json.dumps(artifact).encode()),
            store(blob_path(layout, platforms[0]).read_bytes(), "sha512"),
        ]

    assert outcome(check(rewrite_index(layout, change), "A100")) == "runs"
    (manifest,) = layout.glob("blobs/sha512/*")
    made_up.write(manifest, manifest.read_bytes() + b" ")
    assert "checksum is wrong" in refusal("inspect", layout)


def test_only_the_wanted_platform_needs_its_configuration(tmp_path):
    layers = {"amd64": [{"k.fatbin": code("sm_80")}], "arm64": [{"k.fatbin": code("sm_90")}]}
    layout = pack.oci_layout(tmp_path, **layers)
    (config,) = (p for p in layout.glob("blobs/*/*") if b'"arm64"' in p.read_bytes())
    config.unlink()
    assert check(layout, "A100", None, "--cpu", "x86_64")["verdict"] == "runs"
    assert config.name in refusal("check", layout, "--gpu", "H100", "--cpu", "aarch64")


def test_a_zstd_layer_with_a_long_window(tmp_path):
    data = pack.tar_bytes({"k.fatbin": code("sm_80")})
    window_of_one_gib = (30 - 10) << 3
    frame = b"\x28\xb5\x2f\xfd\0" + bytes([window_of_one_gib])
    frame += (len(data) << 3 | 1).to_bytes(3, "little") + data
    assert outcome(check(made_up.write(tmp_path / "layer", frame), "A100")) == "runs"


def test_the_dir_layout_of_skopeo(tmp_path):
    layout = image(tmp_path, {"k.fatbin": code("sm_80")}, CUDA_VERSION="12.0")
    folder = pack.skopeo_dir(tmp_path / "dir", layout)
    assert [outcome(check(folder, gpu)) for gpu in ("A100", "T4")] == [
        "runs",
        "fails no-kernel-image",
    ]


def test_an_image_from_standard_input(tmp_path):
    layers = [{"k.fatbin": code("sm_80"), "large": bytes(3 << 20)}]
    saved = pack.docker_archive(tmp_path / "saved", layers)
    arguments = ("check", "-", "--gpu", "A100,T4")
    with saved.open() as file, subprocess.Popen(["cat", saved], stdout=subprocess.PIPE) as pipe:
        for stream in (file, pipe.stdout):
            results = document(*arguments, stdin=stream)["results"]
            assert [outcome(result) for result in results] == ["runs", "fails no-kernel-image"]
    assert "standard input is empty" in refusal(*arguments, input="")
    with open("/dev/zero") as endless:
        assert "holds no image" in refusal(*arguments, stdin=endless)


SETS_PATH = '#!/bin/sh\nexport LD_LIBRARY_PATH=/opt/lib\nexec "$@"\n'
ACTIVATES = '#!/usr/bin/env bash\n. /opt/conda/bin/activate app\nexec "$@"\n'
NVIDIAS = "/opt/nvidia/nvidia_entrypoint.sh"


@pytest.mark.parametrize(
    ("settings", "script", "verdict"),
    [
        ({"Entrypoint": ["/app/start"]}, SETS_PATH, "unknown"),
        ({"Cmd": ["bash", "./start"], "WorkingDir": "/app"}, ACTIVATES, "unknown"),
        ({"Entrypoint": ["/bin/sh", "-c", "/app/start serve"]}, SETS_PATH, "unknown"),
        ({"Cmd": ["/bin/sh", "-c", "LD_LIBRARY_PATH=/opt/lib python app.py"]}, "", "unknown"),
        ({"Entrypoint": ["conda", "run", "-n", "app"]}, "", "unknown"),
        ({"Entrypoint": ["/app/start"], "Cmd": ["eval", "."]}, '#!/bin/sh\nexec app "$@"', "fails"),
        ({"Entrypoint": [NVIDIAS]}, ACTIVATES, "fails"),
    ],
)
def test_a_start_up_script_may_put_a_library_in_reach(base, tmp_path, settings, script, verdict):
    layers = [base, {"app/start": script, NVIDIAS[1:]: script}]
    result = judged(pack.docker_archive(tmp_path / "app.tar", layers, **settings))
    assert result["verdict"] == verdict
    assert [finding["rule"] for finding in result["findings"]] == ["library-missing"]
