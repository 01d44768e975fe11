"""scripts/refresh_builds.py against the loopback index."""

import json

import pytest

from rlsetup.accelerators import torch_builds
from scripts import refresh_builds
from tests.lab.index import Index

SHIPPED = json.loads(torch_builds.PATH.read_bytes())


@pytest.fixture
def index(tmp_path, monkeypatch):
    with Index(tmp_path / "index") as index:
        yield index.serve_here(monkeypatch)


@pytest.fixture
def small_table(tmp_path):
    rows = [row for row in SHIPPED["builds"] if (row["torch"], row["os"]) == ("2.16.0", "windows")]
    path = tmp_path / "table.json"
    path.write_text(refresh_builds.as_text({**SHIPPED, "builds": rows}))
    return path


def test_changes_are_reported_and_written_on_request(index, small_table, capsys):
    for minor in range(11, 16):
        index.add_torch("2.16.0", "cpu", tag=f"cp3{minor}-cp3{minor}-win_amd64")
    index.add_torch("2.16.0", "cu132", tag="cp312-cp312-win_amd64")
    for tag in ("cp312-cp312-manylinux_2_28_x86_64", "cp313-cp313t-win_amd64", "cp313-cp313-manylinux_2_28_aarch64"):
        index.add_torch("2.17.0", "cu135", tag=tag)
    index.add_torch("2.18.0rc1", "cu135", tag="cp312-cp312-win_amd64")
    index.add_torch("1.6.0", "cpu", tag="cp39-cp39-win_amd64")
    arguments, before = ["--index", index.torch, "--table", str(small_table)], small_table.read_bytes()

    assert refresh_builds.main(arguments) == 0
    assert capsys.readouterr().out.splitlines() == [
        "changed: torch 2.16.0+cu132 for windows, Python 3.11, 3.12, 3.13, 3.14, 3.15 -> 3.12",
        "removed: torch 2.16.0+cu134 for windows",
        "added: torch 2.17.0+cu135 for linux, Python 3.12; check its sm, torchvision and torchaudio",
    ]
    assert small_table.read_bytes() == before

    refresh_builds.main([*arguments, "--write"])
    added = json.loads(small_table.read_bytes())["builds"][-1]
    assert (added["cuda"], added["sm"][0], added["confidence"]) == ("13.5", 75, "guessed")
    refresh_builds.main(arguments)
    assert capsys.readouterr().out.endswith("The table agrees with the index.\n")


@pytest.mark.parametrize(("folder", "status"), [("cu132", 500), ("", 404)])
def test_an_index_that_fails_or_is_empty_leaves_the_table_alone(index, small_table, folder, status):
    index.add_torch("2.16.0", "cpu", tag="cp312-cp312-win_amd64")
    index.fail(f"/whl/{folder}", status)
    before = small_table.read_bytes()
    assert refresh_builds.main(["--index", index.torch, "--table", str(small_table), "--write"]) == 1
    assert small_table.read_bytes() == before


def test_the_shipped_table_is_laid_out_as_the_script_writes_it():
    assert refresh_builds.as_text(SHIPPED) == torch_builds.PATH.read_text("utf-8")
