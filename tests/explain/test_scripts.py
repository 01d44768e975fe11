"""Each mistake gets its line, marked here with `#! id`, and correct code gets none."""

import cProfile
import pstats
import re
import textwrap
from pathlib import Path

import pytest

from rlsetup.explain.script.review import review
from rlsetup.system.errors import BadInput

CHECKOUT = Path(__file__).parents[2]
SCRIPTS = dict(
    entry.split("\n", 1) for entry in Path(__file__).with_name("scripts.txt").read_text("utf-8").split("\n@@ ")[1:]
)


def found(path):
    return sorted((match.place.line, match.id) for match in review(path).matches)


@pytest.mark.parametrize("name", SCRIPTS)
def test_script(name, tmp_path):
    path = tmp_path / "train.py"
    path.write_text(SCRIPTS[name], "utf-8")
    marks = enumerate((re.search(r"#! (\S+)", line) for line in SCRIPTS[name].splitlines()), start=1)
    assert found(path) == [(number, mark[1]) for number, mark in marks if mark]


def test_the_projects_own_trainer_is_clean():
    paths = list((CHECKOUT / "ppo").rglob("*.py"))
    assert paths
    assert {path.name: found(path) for path in paths if found(path)} == {}


EPISODE = """
obs = env.reset()
for step in range(200):
    obs, reward, done, info = env.step(policy(obs))
    if done:
        env.reset()
"""


@pytest.mark.parametrize("indent", ["", "    "], ids=["module", "one function"])
def test_the_work_grows_with_the_length_and_no_faster(indent, tmp_path):
    def calls_for(episodes):
        body = textwrap.indent("import gymnasium as gym\nenv = gym.make('CartPole-v1')" + EPISODE * episodes, indent)
        (tmp_path / "train.py").write_text("def main():\n" * bool(indent) + body)
        profile = cProfile.Profile()
        assert len(profile.runcall(found, tmp_path / "train.py")) >= episodes
        return pstats.Stats(profile).total_calls

    calls_for(1)
    assert calls_for(200) < 4.4 * calls_for(50)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_script_is_read_in_any_encoding_and_never_run(encoding, tmp_path):
    path, proof = tmp_path / "训练.py", tmp_path / "ran"
    source = f"# 倒立摆\r\nopen({str(proof)!r}, 'w')\r\nfolder = 'C:\\data'\r\nloss.backward(retain_graph=True)\r\n"
    path.write_bytes(source.encode(encoding))
    assert found(path) == [(4, "backward-twice")]
    assert not proof.exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"x = 1\ndef (", "line 2"),
        (bytes(range(32)) * 9, "binary"),
        (b"x = " + b"(" * 9000, "Python"),
        (b"#" * 1_000_001, "limit"),
    ],
    ids=["syntax", "binary", "nesting", "size"],
)
def test_what_is_not_a_script_is_refused(source, message, tmp_path):
    path = tmp_path / "train.py"
    path.write_bytes(source)
    with pytest.raises(BadInput, match=message):
        review(path)
