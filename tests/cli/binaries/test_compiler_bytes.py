"""A compiler's version and targets, on made-up files. tests/real runs the real ones."""

import json

import pytest

import made_up
from probe import ask

BANNER = "Cuda compilation tools, release {}"
FORMAT = BANNER.format("%d.%d,")
PTXAS, LINKER = "Ptx optimizing assembler", "NVIDIA (R) Cuda linker"


def read(path, strings, export=None, flags=()):
    source = made_up.section_source(".rodata", "\0".join([*strings, ""]).encode())
    source += made_up.getter_source(export or "main", 0)
    made_up.compile_c(path, source, *flags, *(["-shared"] if export else []))
    bare = made_up.without_section_headers(path, path.with_name("bare"))
    answer, without_sections = ask("compiler", [(path,), (bare,)])
    assert answer == without_sections
    return answer.split("\t")


@pytest.mark.parametrize("flags", [[], ["-no-pie"]], ids=json.dumps)
def test_ptxas_under_any_name(tmp_path, flags):
    strings = [FORMAT, PTXAS, "lto_%d", BANNER.format("13.0, V13.0.88"), "sm_50", "lto_90a"]
    strings += ["lto_75", "lto_80 is not a name", "lto_100f"]
    answer = read(tmp_path / "tool", strings, flags=flags)
    assert answer == ["ptxas", "13.0.88", "sm_75 sm_90a sm_100f", "bytes", "", "9.0"]


def test_other_programs_are_no_compilers(tmp_path):
    strings = [BANNER.format("12.9, V12.9.86"), LINKER, PTXAS, "lto_80"]
    assert read(tmp_path / "nvlink", strings) == ["none"]
    assert read(tmp_path / "libplugin.so", strings[::-1], "other") == ["none"]
    script = made_up.write(tmp_path / "nvcc", "#!/bin/sh\n" + "exec real-nvcc\n" * 9)
    assert "ELF header" in ask("compiler", [(script,)])[0]


def test_nvrtc_names_its_builtins_and_lists_targets_that_it_dropped(tmp_path):
    strings = ["libnvrtc-builtins.so.11.8 is corrupted", "libnvrtc-builtins.so.11.8"]
    strings += [BANNER.format("11.8, V11.8.89"), "lto_30", "lto_35", "lto_90"]
    answer = read(tmp_path / "lib.so", strings, "nvrtcCompileProgram")
    assert answer == ["NVRTC", "11.8.89", "sm_35 sm_90", "bytes", strings[1], "7.8"]


def test_the_release_stands_in_for_a_missing_list(tmp_path):
    soname = ["-Wl,-soname,libnvrtc.so.9.0"]
    targets = "sm_30 sm_35 sm_37 sm_50 sm_52 sm_60 sm_61 sm_70"
    answer = read(tmp_path / "old.so", [], "nvrtcCompileProgram", soname)
    assert answer == ["NVRTC", "9.0", targets, "table", "", "6.0"]
    answer = read(tmp_path / "new.so", [BANNER.format("19.0, V19.0.1")], "nvvmCompileProgram")
    assert answer == ["NVVM", "19.0.1", "", "bytes", "", ""]


def test_no_host_compiler_limit_is_guessed():
    releases = ["10.2", "12", "12.3.107", "19.0"]
    assert ask("host-compilers", [(r,) for r in releases]) == ["0 0", "0 0", "12 15", "0 0"]
