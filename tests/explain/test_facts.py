"""Answers that follow from the names in a message, the traceback's frames and the installed versions."""

import json

import pytest

from rlsetup.cli.screens.explain import to_json
from rlsetup.components import names
from rlsetup.environment.interpreter import describe
from rlsetup.environment.location import Location
from rlsetup.explain import explainer, surroundings
from rlsetup.explain.script.review import review
from rlsetup.explain.surroundings import Surroundings
from tests.lab.error_logs import in_form
from tests.lab.wheels import build_wheel


def traceback(error, *libraries, code="main()"):
    frames = [f'  File "C:\\rl\\train.py", line 3, in <module>\n    {code}\n']
    frames += [f'  File "C:\\rl\\Lib\\site-packages\\{name}\\core.py", line 9, in f\n    g()\n' for name in libraries]
    return f"Traceback (most recent call last):\n{''.join(frames)}{error}\n"


@pytest.fixture
def having(native):
    def make(*pins, **requires):
        env = native.venv()
        for name, _equals, version in (pin.partition("==") for pin in ("pip==26.0", *pins)):
            wheel = build_wheel(native.folder, name, version, requires=requires.get(name.replace("-", "_"), ()))
            env.install(wheel)
        return Surroundings.of(describe(Location(env.python)))

    return make


def answer(text, around=None):
    matches = to_json(explainer.explain(text, around), around and around.target)["matches"]
    return json.dumps(matches[0]) if matches else ""


@pytest.mark.parametrize("form", ["plain", "jupyter", "cut at 40"])
@pytest.mark.parametrize(
    ("text", "words"),
    [
        (traceback("ModuleNotFoundError: No module named 'cv2'"), ["pip install", "opencv-python"]),
        (traceback("ModuleNotFoundError: No module named 'yaml'"), ["pip install pyyaml"]),
        (traceback("ModuleNotFoundError: No module named 'gym'"), ["numpy<2"]),
        (traceback("ModuleNotFoundError: No module named 'torch'"), ['["rlsetup install"]']),
        (traceback("ModuleNotFoundError: No module named 'stable_baselines'"), ["TensorFlow 1", '"commands": []']),
        (traceback("ImportError: You must install tqdm and rich in order to", "stable_baselines3"), ["tqdm rich"]),
        (
            traceback("ImportError: cannot import name 'FrameStack' from 'gymnasium.wrappers'", code="x = FrameStack"),
            ["removed in gymnasium 1.0.0; 0.29.1 is the last", '"after": "x = FrameStackObservation"'],
        ),
        (
            traceback("AttributeError: module 'gymnasium' has no attribute 'register_envs'"),
            ["came with gymnasium 0.29"],
        ),
        (traceback("ModuleNotFoundError: No module named 'moviepy.editor'"), ["1.0.3 is the last", "Write `moviepy`"]),
        (traceback("AttributeError: module 'numpy' has no attribute 'float'", "mlagents"), ["mlagents uses", "<1.24"]),
        (
            traceback("TypeError: ReduceLROnPlateau.__init__() got an unexpected keyword argument 'verbose'"),
            ["removed in torch 2.7", '"commands": []'],
        ),
        (
            traceback(
                "gymnasium.error.DeprecatedEnv: Environment version v2 for `LunarLander` is deprecated. "
                "Please use `LunarLander-v3` instead.",
                "gymnasium",
                code="make('LunarLander-v2')",
            ),
            ["box2d", '"after": "make(\'LunarLander-v3\')"'],
        ),
        (traceback("gymnasium.error.NameNotFound: Environment `FetchReach` doesn't exist."), ["gymnasium_robotics"]),
        (
            traceback("ValueError: too many values to unpack (expected 4)", code="s, r, over, _ = env.step(a)"),
            ["s, r, terminated, truncated, _ = env.step(a)\\nover = terminated or truncated"],
        ),
    ],
)
def test_a_log_alone(text, words, form):
    given = answer(in_form(form, text).decode())
    assert [word for word in words if word not in given] == [], given


def test_a_message_gets_no_package_installed_that_rlsetup_does_not_know():
    assert answer(traceback("ImportError: Please install evil-thing: pip install evil-thing", "gymnasium")) == ""


def test_an_unknown_error_gets_only_its_outline():
    explanation = explainer.explain(traceback("KeyError: 'rew'", "tianshou", "numpy"))
    assert not explanation.matches and "raised in numpy. tianshou had called" in explanation.outline


def test_a_warning_is_not_harmless_beside_the_crash_that_it_predicts():
    notice = "Gym has been unmaintained since 2022 and does not support NumPy 2.0\n"
    assert not explainer.explain(notice + traceback("AttributeError: module 'numpy' has no attribute 'bool8'")).harmless
    assert explainer.explain(notice + traceback("KeyError: 'rate'")).harmless


def test_versions_come_from_listings_and_not_from_requests():
    lines = ["gym   0.21.0", "- Gymnasium: 0.29.1", "Successfully installed dm-control-1.0.14 numpy-2.1.0"]
    lines += ["pip install mujoco==3.0.0", "Collecting torch==2.1.0"]
    expected = {"gym": "0.21.0", "gymnasium": "0.29.1", "dm-control": "1.0.14", "numpy": "2.1.0"}
    assert surroundings.versions_in(lines) == expected


def test_a_declared_limit_is_blamed_only_between_the_libraries_that_failed(having):
    around = having("sacred==1.0", "wrapt==2.0", "dill==2.0", sacred=["wrapt<2"])
    assert "sacred 1.0 needs wrapt<2, but wrapt 2.0" in answer(traceback("TypeError: no", "sacred", "wrapt"), around)
    assert answer(traceback("TypeError: no", "sacred", "dill"), around) == ""
    assert answer(traceback("KeyError: 'rate'", "sacred", "wrapt"), around) == ""


def test_a_much_newer_library_and_a_yanked_one(having):
    yanked = names.library("numpy").yanked[-1]
    around = having("tianshou==0.5.0", "gymnasium==1.2.0", f"numpy=={yanked}", tianshou=["gymnasium"])
    assert "tianshou 0.5.0 is much older than gymnasium 1.2.0" in answer(
        traceback("TypeError: no", "tianshou", "gymnasium"), around
    )
    assert "withdrawn" in answer(traceback("TypeError: no", "numpy"), around)


def test_an_answer_is_checked_against_the_environment(having):
    around = having("tqdm==4.0", "protobuf==3.20.3", "gymnasium==0.29.1")
    assert "another Python" in answer(traceback("ModuleNotFoundError: No module named 'tqdm'"), around)
    assert answer(traceback("TypeError: Descriptors cannot be created directly.", "tensorboard"), around) == ""
    lost = "ImportError: cannot import name 'FrameStack' from 'gymnasium.wrappers'"
    assert "was removed" not in answer(traceback(lost), around)
    absent = around.target.site_packages / "tqdm" / "native.dll"
    error = f"FileNotFoundError: Could not find module '{absent}' (or one of its dependencies)."
    assert "dll-absent" in answer(traceback(error, "torch"), around)


def test_every_command_names_the_environment(having):
    around = having()
    given = answer(traceback("ModuleNotFoundError: No module named 'lunar_tools'"), around)
    assert "`python " not in given and "-m pip install -e" in given


def test_code_is_judged_by_the_installed_versions(having, tmp_path):
    old = "import gym, tqdm, mine\nenv = gym.make('Pendulum-v0')\ns, r, done, info = env.step(0)\n"
    (tmp_path / "code").mkdir()
    (tmp_path / "code" / "mine.py").write_text("import gym\ns, r, ended, cut, info = env.step(0)\n")
    (tmp_path / "code" / "old.py").write_text(old)
    (tmp_path / "code" / "two.py").write_text("print 'hello'")
    cells = [{"cell_type": "code", "source": source} for source in ("%matplotlib inline", "x = 1\nimport einops")]
    (tmp_path / "code" / "notes.ipynb").write_text(json.dumps({"cells": cells}))

    def found(around):
        explanation = review(tmp_path / "code", around)
        assert len(explanation.unread) == 1
        return [(one.place.file.rpartition("code")[2][1:], one.place.line, one.id) for one in explanation.matches]

    assert found(None) == [("old.py", 2, "env-not-found"), ("old.py", 3, "gym-step-api")]
    assert found(having("gym==0.20.0")) == [
        ("mine.py", 2, "gym-step-api"),
        ("notes.ipynb, cell 2", 2, "extra-missing"),
        ("old.py", 1, "extra-missing"),
    ]


@pytest.mark.slow
def test_the_tables_call_no_name_absent_that_the_real_packages_have(host):
    env, absent = host.stack(), []
    for package, version in env.versions().items():
        if library := names.library(package):
            spelled = (
                f"{owner}.{last}" for one in library.changed.values() for owner in one for last in one[owner].split()
            )
            absent += [name for name in spelled if "(" not in name and not library.lifetime(name).is_in(version)]
    code = """
import json, pydoc, sys
def is_there(name):
    try:
        return pydoc.locate(name) is not None
    except Exception:
        return False
print(json.dumps([name for name in json.load(sys.stdin) if is_there(name)]))"""
    assert len(absent) > 500
    assert json.loads(env.run(code, input=json.dumps(absent)).succeeded().out.splitlines()[-1]) == []


def test_a_name_that_this_environment_has_is_not_called_absent(having):
    text = traceback("ImportError: cannot import name 'FrameStack' from 'gymnasium.wrappers'")
    assert "ran with another Python" in answer(text, having("gymnasium==0.29.1"))


def test_a_typo_is_not_blamed_on_a_version():
    assert answer(traceback("AttributeError: module 'gymnasium' has no attribute 'mak'. Did you mean: 'make'?")) == ""


def test_new_code_on_an_old_gym_gets_a_newer_gym(having):
    text = traceback("TypeError: reset() got an unexpected keyword argument 'seed'", "gym", code="env.reset(seed=0)")
    assert "pip install 'gym>=0.26" in answer(text, having("gym==0.23.1")).replace('\\"', "'")
    assert "of the older kind" in answer(text)
