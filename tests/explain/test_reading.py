"""Logs of any size and content."""

import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlsetup.explain import explainer, reading
from rlsetup.explain.excerpt import LogExcerpt, MultiSearch
from rlsetup.known_issues import catalogue
from rlsetup.system.errors import BadInput
from tests.lab.error_logs import INDEX, text_of

NOISE = "update 17  return 412.5  value loss 0.031\n"


def ids(data):
    return [match.id for match in explainer.explain(reading.read_stream(io.BytesIO(data), "log")).matches]


@pytest.mark.parametrize("offset", range(9))
def test_the_sieve_finds_a_string_at_every_alignment_and_only_once(offset):
    strings = {b"short", b"exactly15bytes!", b"a string that is much longer than that"}
    for string in strings:
        sieve = MultiSearch(strings)
        assert sieve.take(b"-" * offset + string[1:]) == set()
        assert sieve.take(b"-" * offset + string) == {string}
        assert sieve.take(string) == set()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
def test_an_error_in_the_middle_of_a_long_log_is_found(encoding):
    error = "ImportError: DLL load failed while importing _C: 找不到指定的程序。\n"
    assert ids((NOISE * 30_000 + error + NOISE * 10_000).encode(encoding)) == ["dll-wrong-version"]


@pytest.mark.parametrize("shift", range(0, 600, 100))
def test_a_traceback_across_two_blocks_stays_whole(shift):
    digest = LogExcerpt()
    digest.feed(("x" * (16_384 * 4 - shift) + "\n" + text_of("06.txt") + NOISE * 10_000).encode())
    assert text_of("06.txt") in digest.text()


def test_a_short_log_is_kept_whole_and_a_long_one_keeps_both_ends():
    for count in (10, 6_500, 7_000, 40_000):
        text, digest = "".join(f"line {number:30}\n" for number in range(count)), LogExcerpt()
        digest.feed(text.encode())
        kept = digest.text()
        assert kept == text if count < 8_000 else kept.startswith(text[:9_000]) and kept.endswith(text[-200_000:])


def test_little_of_an_endless_line_is_kept(tmp_path):
    path = tmp_path / "endless.txt"
    path.write_bytes(b"CUDA out of memory, " * 100 + b"x" * 5_000_000 + b"RuntimeError: Numpy is not available")
    text = reading.read_file(path)
    assert len(text) < 400_000
    assert {match.id for match in explainer.explain(text).matches} == {"cuda-out-of-memory", "numpy-abi"}


@pytest.mark.parametrize(
    "data", [random.Random(0).randbytes(5000), bytes(5000), b"PK\x03\x04\x00\x00\x08\x08" + b"archive/data.pkl" * 9]
)
def test_binary_data_is_refused(data):
    with pytest.raises(BadInput, match="binary"):
        ids(data)


def test_a_stream_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "_LOG_LIMIT", 1000)
    with pytest.raises(BadInput, match="larger than the limit"):
        ids(b"x" * 1001)


def test_a_notebook_is_read_for_its_outputs(tmp_path):
    path = tmp_path / "week3.ipynb"
    cells = [{"source": ["# CUDA out of memory"]}, {"outputs": [{"traceback": text_of("38.txt").splitlines()}]}]
    path.write_text(json.dumps({"cells": cells}))
    assert [match.id for match in explainer.explain(reading.read_file(path)).matches] == ["torch-missing"]
    path.write_text('{"cells": [3]}')
    with pytest.raises(BadInput, match="isn't a Jupyter notebook"):
        reading.read_file(path)


LINES = [line for entry in INDEX for line in text_of(entry["file"]).splitlines()]


@given(
    st.lists(st.one_of(st.sampled_from(LINES), st.text(max_size=20)), max_size=30), st.sampled_from(["\n", "", "\r"])
)
def test_no_jumble_of_lines_breaks_the_analysis(lines, separator):
    for match in explainer.explain(separator.join(lines)).matches:
        assert catalogue.get(match.id) and "\x1b" not in "".join(match.evidence)
