import json
import re
from html.parser import HTMLParser

import made_up
import made_up_archives as pack
from command import refusal, run
from made_up_environment import Environment


def diff(old, new):
    process = run("diff", old, new, "--json")
    return process.returncode, json.loads(process.stdout)


def test_lost_gained_and_jit(tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_60 sm_80 sm_90")
    new = pack.wheel(tmp_path, "demo", {"k.fatbin": made_up.containers("sm_80 compute_89")})
    status, result = diff(old, new)
    assert status == 1
    assert (result["lost"], result["now_jit"]) == (["sm_60", "sm_61"], ["sm_90"])
    assert {"sm_100", "sm_120"} <= set(result["gained"])
    stored = len(made_up.entry("sm_60", ["kernel_0"], 120)) - 64
    assert result["bytes"]["sm_60"] == {"old": stored, "new": 0}
    assert re.search(r"lost +sm_60 .*runs -> fails", run("diff", old, new).stdout)


def test_gaining_loses_nothing(tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_80")
    status, result = diff(old, made_up.fatbin(tmp_path / "new.fatbin", "sm_80 sm_90"))
    assert (status, result["lost"], result["gained"]) == (0, [], ["sm_90"])


def test_a_cpu_build_loses_every_gpu(tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_90")
    status, result = diff(old, made_up.library(tmp_path / "new.so"))
    assert (status, result["lost"]) == (1, ["sm_90"])


def test_floors_and_libraries(tmp_path):
    old = made_up.library(tmp_path / "old.so", "sm_80", links=["libcudart.so.12"])
    source = made_up.calls_source("getrandom")
    new = made_up.library(tmp_path / "new.so", "sm_80", links=["libcudart.so.13"], source=source)
    status, result = diff(old, new)
    assert (status, result["lost"]) == (1, [])
    assert [result["min_driver"][side][:3] for side in ("old", "new")] == ["525", "580"]
    assert result["min_glibc"]["new"] == "2.25"
    assert result["needed"] == {"added": ["libcudart.so.13"], "removed": ["libcudart.so.12"]}
    assert diff(new, old)[0] == 0
    assert "two paths" in refusal("diff", old)


def test_the_lowest_driver_is_compared_for_each_gpu(tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_80 sm_90")
    new = made_up.fatbin(tmp_path / "new.fatbin", "sm_80 compute_90@8.8")
    status, result = diff(old, new)
    assert (status, result["lost"], result["driver_rose"]) == (1, [], ["sm_90"])
    assert result["min_driver"]["old"] == result["min_driver"]["new"]
    floors = result["gpus"]["sm_90"]["min_driver"]
    assert [floors[side][:3] for side in ("old", "new")] == ["525", "575"]
    assert re.search(r"driver +sm_90 .*525.* -> 575", run("diff", old, new).stdout)


def test_what_was_not_read_leaves_a_diff_unknown(tmp_path):
    whole = made_up.library(tmp_path / "whole.so", "sm_80").read_bytes()
    cut = made_up.write(tmp_path / "cut/a.so", whole[:3000]).parent
    foreign = made_up.write(tmp_path / "foreign/a.so", b"\xcf\xfa\xed\xfe" + bytes(99)).parent
    for old, new in ((cut, cut), (cut, tmp_path / "whole.so"), (tmp_path / "whole.so", foreign)):
        status, result = diff(old, new)
        assert (status, result["support_lost"]) == (3, False)
        assert "a.so" in result["undecided"][0]
    assert run("diff", cut, cut).stdout.startswith("unknown whether")
    assert diff(tmp_path / "whole.so", cut)[0] == 1


class Elements(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def report(form, *paths):
    process = run("check", *paths, "--gpu", "T4,A100", "--format", form)
    assert process.returncode == 1
    return process.stdout


def test_grid_of_packages(tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.record("narrow", "1", environment.library("narrow/_C.so", "sm_80"))
    environment.record("wide", "2", environment.library("wide/_C.so", "sm_75 compute_75"))
    markdown = report("markdown", environment.prefix)
    assert "narrow 1 | **fails** | runs |" in markdown
    assert "wide 2 | runs | jit |" in markdown
    page = Elements(report("html", environment.prefix))
    cells = [attributes for tag, attributes in page.tags if tag == "a"]
    assert [cell["class"][2:] for cell in cells] == ["fails", "jit", "fails", "runs", "runs", "jit"]
    assert {cell["href"][1:] for cell in cells} == {a["id"] for _, a in page.tags if "id" in a}
    assert "compute_75" in page.text


def test_the_page_says_how_it_was_made_and_lays_out_its_own_causes(tmp_path):
    path = made_up.fatbin(tmp_path / "a.fatbin", "sm_80")
    page = Elements(report("html", path))
    assert f"gpuvet check {path} --gpu T4,A100 --format html" in page.text
    assert re.search(r"\d{4}-\d\d-\d\d .* by " + run("--version").stdout.strip(), page.text)
    tags = {tag for tag, _ in page.tags}
    assert {"dl", "dt", "dd"} <= tags and "pre" not in tags


def test_every_reason_for_a_loss_is_given(tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_75 sm_80 sm_90")
    new = made_up.fatbin(tmp_path / "new.fatbin", "sm_80 compute_90@8.8")
    text = run("diff", old, new, "--gpu", "T4,H100", "--driver", "535").stdout
    assert "no code for sm_75" in text and "PTX 8.8" in text


def test_names_stay_text(tmp_path):
    name = "<img src=x>&amp;|```[a](b)"
    path = made_up.fatbin(tmp_path / name, made_up.container("sm_80", [name]))
    page = Elements(report("html", path))
    assert name in page.text
    assert "img" not in [tag for tag, _ in page.tags]
    table, details, _ = report("markdown", path).split("````")
    assert r"\<img src=x\>\&amp;\|\`\`\`\[a\](b)" in table
    assert name in details


def test_the_first_line_says_what_was_lost(tmp_path):
    old = made_up.fatbin(tmp_path / "old.fatbin", "sm_80")
    new = made_up.fatbin(tmp_path / "new.fatbin", "sm_80:zstd sm_90:zstd")
    assert run("diff", old, new).stdout.splitlines()[0].endswith(": older drivers")
