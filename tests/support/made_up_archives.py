"""Packs folders as wheels, conda packages and images, with Python's own zipfile and tarfile."""

import hashlib
import io
import json
import struct
import subprocess
import tarfile
import zipfile

import made_up


def files_of(folder):
    return {
        str(path.relative_to(folder)): path for path in sorted(folder.rglob("*")) if path.is_file()
    }


def content(value):
    if isinstance(value, str):
        return value.encode()
    return value if isinstance(value, bytes) else value.read_bytes()


def zip_file(path, members, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, value in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(content(value))
    return path


def wheel(folder, name, members, version="1.0", tag="py3-none-linux_x86_64", requires=()):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    members = {
        **members,
        f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }
    members[f"{info}/RECORD"] = "".join(f"{row},,\n" for row in [*members, f"{info}/RECORD"])
    return zip_file(folder / f"{name}-{version}-{tag}.whl", members)


def link(target, kind=tarfile.SYMTYPE):
    member = tarfile.TarInfo()
    member.type, member.linkname = kind, target
    return member


def tar_bytes(members, compression=""):
    """A value is a file's text, bytes or path, or a link()."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, value in members.items():
            is_link = isinstance(value, tarfile.TarInfo)
            member, data = (value, b"") if is_link else (tarfile.TarInfo(), content(value))
            member.name, member.size = name, len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zstd(data):
    step = 100_000  # a block holds at most 128 KiB
    return b"".join(made_up.zstd_frame(data[at : at + step]) for at in range(0, len(data), step))


def conda_package(path, name, members, depends=()):
    index = {"name": name, "version": "1.0", "depends": list(depends)}
    info = {"info/index.json": json.dumps(index)}
    if path.suffix != ".conda":
        return made_up.write(path, tar_bytes({**info, **members}, "bz2"))
    parts = {
        "metadata.json": '{"conda_pkg_format_version": 2}',
        f"pkg-{name}.tar.zst": zstd(tar_bytes(members)),
        f"info-{name}.tar.zst": zstd(tar_bytes(info)),
    }
    return zip_file(path, parts, zipfile.ZIP_STORED)


def deb(path, members):
    parts = {
        "debian-binary": b"2.0\n",
        "control.tar.gz": tar_bytes({"./control": "Package: demo\n"}, "gz"),
        "data.tar.xz": tar_bytes({f"./{name}": value for name, value in members.items()}, "xz"),
    }
    data = b"!<arch>\n"
    for name, part in parts.items():
        header = f"{name:16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(part):<10}`\n"
        data += header.encode() + part + b"\n" * (len(part) % 2)
    return made_up.write(path, data)


def digest(data):
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def configuration(layers, env, cpu, **settings):
    rootfs = {"type": "layers", "diff_ids": [digest(tar_bytes(layer)) for layer in layers]}
    settings["Env"] = [f"{name}={value}" for name, value in env.items()]
    return json.dumps({"architecture": cpu, "os": "linux", "config": settings, "rootfs": rootfs})


def oci_layout(folder, env=None, **layers_by_cpu):
    def blob(data):
        data = content(data)
        made_up.write(folder / "blobs" / digest(data).replace(":", "/"), data)
        return {"digest": digest(data), "size": len(data)}

    def manifest(cpu, layers):
        config = blob(configuration(layers, env or {}, cpu))
        blobs = [blob(tar_bytes(layer, "gz")) for layer in layers]
        return blob(json.dumps({"config": config, "layers": blobs}))

    platforms = blob(json.dumps({"manifests": [manifest(*p) for p in layers_by_cpu.items()]}))
    made_up.write(folder / "index.json", json.dumps({"manifests": [platforms]}))
    made_up.write(folder / "oci-layout", '{"imageLayoutVersion": "1.0.0"}')
    return folder


def docker_archive(path, layers, env=None, **settings):
    members = {f"{number}/layer.tar": tar_bytes(layer) for number, layer in enumerate(layers)}
    manifest = json.dumps([{"Config": "config.json", "Layers": list(members)}])
    config = configuration(layers, env or {}, "amd64", **settings)
    members.update({"config.json": config, "manifest.json": manifest})
    return made_up.write(path, tar_bytes(members))


def squashfs(path, folder, *options):
    command = ["mksquashfs", folder, path, "-quiet", "-no-progress", "-noappend", "-no-xattrs"]
    subprocess.run([*command, "-all-time", "0", "-mkfs-time", "0", *options], check=True)
    return path


def sif(path, *partitions):
    """Each partition is its bytes, its file system (1 is squashfs) and its role (2 is the root)."""
    table, data = b"", b""
    for number, (value, system, role) in enumerate(partitions, 1):
        offset = 128 + 585 * len(partitions) + len(data)
        data += content(value)
        fields = struct.pack("<IBIIIQQ", 0x4004, 1, number, 0, 0, offset, len(content(value)))
        table += (fields.ljust(201, b"\0") + struct.pack("<II", system, role)).ljust(585, b"\0")
    head = b"#!/usr/bin/env run-singularity\n\0SIF_MAGIC\0".ljust(88, b"\0")
    head += struct.pack("<QQ", len(partitions), 128)
    return made_up.write(path, head.ljust(128, b"\0") + table + data)


def skopeo_dir(folder, layout):
    """The same image as the OCI layout."""
    for blob in layout.glob("blobs/*/*"):
        is_manifest = blob.read_bytes().startswith((b'{"config"', b'{"manifests"'))
        made_up.write(folder / (blob.name + ".manifest.json" * is_manifest), blob.read_bytes())
    made_up.write(folder / "manifest.json", (layout / "index.json").read_bytes())
    return made_up.write(folder / "version", "Directory Transport Version: 1.1\n").parent
