"""Presets, --config and overrides: all judged before any Python is started."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlsetup.system.errors import BadInput
from rlsetup.training import config_file, presets, settings
from rlsetup.training.model import TrainOptions
from rlsetup.training.settings import Settings


@pytest.mark.parametrize(
    ("task", "threshold"),
    [("InvertedPendulum", 950), ("InvertedDoublePendulum-v4", 9100), ("cartpole", 475), ("CartPole-v1", 475)],
)
def test_named_tasks_bring_their_reward_threshold(task, threshold):
    assert TrainOptions(task=task).settings().target_return == threshold


def test_a_preset_is_fitted_to_the_task_and_then_changed():
    chosen = TrainOptions(task="InvertedDoublePendulum", preset="guide", changes={"lr_schedule": "constant"}).settings()
    assert (chosen.hidden_sizes, chosen.log_std, chosen.lr_schedule) == ((256, 256), "head", "constant")


def test_only_the_untouched_fast_preset_is_known_to_pass():
    assert presets.always_passes(TrainOptions(task="CartPole-v1", seed=7).settings())
    assert not presets.always_passes(TrainOptions(changes={"epochs": 1}).settings())
    assert not presets.always_passes(TrainOptions(preset="guide").settings())


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--set learning_rat=1", "Did you mean learning_rate?"),
        ("--set lr=1", "Did you mean learning_rate?"),
        ("--set zzz=1", "max_grad_norm"),
        ("--set epochs", "NAME=VALUE"),
        ("--set epochs=2.5", "epochs can't be '2.5'"),
        ("--set gamma=1.5", "0 ... 1"),
        ("--set amp=perhaps", "true | false"),
        ("--set hidden_sizes=32,x", "hidden_sizes"),
        ("--lr nan", "learning_rate"),
        ("--lr -1", "learning_rate"),
        ("--seed -1", "seed"),
        ("--max-steps 0", "max_steps"),
        ("--device gpu", "cuda:1"),
        ("--task Hopper-v5", "--target-return"),
        ("--task CartPole-v0", "--target-return"),
        ("--task InvertedPendulm", "choose from: InvertedPendulum\n"),
        ("--config nowhere.yaml", "There is no file"),
    ],
)
def test_a_mistake_is_named_before_anything_starts(cli, arguments, words):
    run = cli("smoke-train", "--json", "--python", "nowhere", *arguments.split())
    assert run.status == 2
    assert words in run.err
    assert run.json.items() >= {"passed": False, "device": None, "mean_return": None, "env_steps": 0}.items()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_config_file_is_read_as_people_save_it(tmp_path, encoding):
    text = "# 学习率\r\nlearning_rate: 1e-3\r\nhidden_sizes:\r\n  - 64\r\n  - 8\r\namp: Yes\r\nmax_steps: 1_000\r\n"
    (tmp_path / "my.yaml").write_bytes(text.encode(encoding))
    expected = {"learning_rate": 0.001, "hidden_sizes": (64, 8), "amp": True, "max_steps": 1000}
    assert config_file.read(tmp_path / "my.yaml") == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\nepoch: 3\n", "line 2: There is no setting 'epoch'"),
        ("seed: 1\nseed: 2\n", "line 2: The setting seed is given twice"),
        ("gamma: 0,99\n", "line 1: The setting gamma can't be '0,99'"),
        ("gamma:\n", "gamma can't be ''"),
        ("seed: {a: 1}\n", "seed can't be"),
        ("seed: 1\n\tepochs: 2\n", "line 2: This isn't YAML"),
        ("seed=1\n", "isn't a list of settings"),
        ("\x00\x01binary", "This isn't YAML"),
        ("[" * 5000, "This isn't YAML"),
        ("#" * 100_001, "larger than the limit"),
    ],
    ids=range(10),
)
def test_a_fault_in_a_config_file_is_named_with_its_line(tmp_path, text, words):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(BadInput, match=words):
        config_file.read(tmp_path / "my.yaml")


def test_written_settings_read_back_the_same(tmp_path):
    chosen = TrainOptions(preset="guide", changes={"learning_rate": 1e-5}).settings()
    (tmp_path / "my.yaml").write_text(config_file.render(chosen))
    assert Settings().changed(config_file.read(tmp_path / "my.yaml")) == chosen


@given(st.sampled_from(settings.definitions.NAMES), st.text() | st.floats() | st.integers() | st.lists(st.text()))
def test_any_value_is_taken_or_refused_by_name(name, value):
    try:
        parsed = settings.checked({name: value})
    except BadInput as error:
        assert name in error.message
    else:
        assert settings.checked(parsed) == parsed
