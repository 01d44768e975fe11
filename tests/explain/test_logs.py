"""The right first answer, in every form."""

import io
import re

import pytest

from rlsetup.cli.screens.explain import to_json
from rlsetup.explain import explainer, reading
from rlsetup.explain.model import Explanation
from rlsetup.known_issues import catalogue
from rlsetup.model.findings import SourceLine
from tests.lab.error_logs import FORMS, INDEX, in_form, samples, text_of


def explain(data):
    return explainer.explain(reading.read_stream(io.BytesIO(data), "log"))


def first(explanation):
    return explanation.matches[0].id if explanation.matches else None


@pytest.mark.parametrize(
    "form", ["plain", *(pytest.param(form, marks=pytest.mark.slow) for form in FORMS if form != "plain")]
)
def test_each_log_gets_its_cause_and_cure(form):
    for entry in INDEX:
        explanation = explain(in_form(form, text_of(entry["file"])))
        assert first(explanation) == entry["kind"], entry["file"]
        for match in explanation.matches[:1]:
            assert any(word.lower() in str(to_json(Explanation((match,)))).lower() for word in entry["must_mention"]), (
                entry
            )


@pytest.mark.parametrize("form", ["plain", "utf-16", "colours", "cut at 80", "wrapped at words"])
@pytest.mark.slow
def test_each_sample_gets_its_cause(form):
    answers = [(id, first(explain(in_form(form, text))), text[-90:]) for id, text in samples()]
    assert [answer for answer in answers if answer[0] != answer[1]] == []


def test_every_kind_with_a_signature_has_a_sample():
    sampled = {id for id, _text in samples()} | {entry["kind"] for entry in INDEX} | {"harmless-warning"}
    assert {issue.id for issue in catalogue.by_id().values() if issue.signatures} <= sampled


@pytest.mark.parametrize("name", ["05.txt", "17.txt", "20.txt", "24.txt", "40.txt"])
def test_the_language_of_windows_does_not_matter(name):
    finnish = re.sub(r"(WinError \d+\]).*?( Error loading|$)", r"\1 Tuntematon virhe.\2", text_of(name), flags=re.M)
    assert "Tuntematon" in finnish
    assert first(explain(finnish.encode("cp1252", "replace"))) == first(explainer.explain(text_of(name)))


@pytest.mark.parametrize("form", ["plain", "powershell", "jupyter", "cut at 40", "quoted", "colours"])
def test_the_users_own_line_is_the_innermost_outside_the_libraries(form):
    place = explain(in_form(form, text_of("21.txt"))).matches[0].place
    assert place == SourceLine("D:\\twin\\ddpg.py", 96, "steering_cost.backward()")


@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("38.txt", SourceLine("Cell In[1]", 3, "import torch")),
        ("15.txt", SourceLine("C:\\sim\\baseline.py", 12, 'task = gymnasium.make("Walker2d-v5")')),
        (
            "13.txt",
            SourceLine("C:\\balance\\critic.py", 48, "fit_error = F.mse_loss(estimate, payoff + 0.98 * lookahead)"),
        ),
        ("14.txt", None),
    ],
)
def test_the_users_line_in_a_cell_a_chain_and_a_warning(name, place):
    assert explainer.explain(text_of(name)).matches[0].place == place


def test_a_traceback_copied_from_vs_code():
    link = "(vscode-notebook-cell:?execution_count=2&line=8)"
    text = f"Cell In[2], [line 8]{link}\n      [7]{link} env.step(a)\n----> [8]{link} a, b, c, d = row\n\n"
    assert not explainer.explain(text + "ValueError: too many values to unpack (expected 4)").matches
    assert explainer.explain(text + "KeyError: 'final_info'").matches[0].place == SourceLine(
        "Cell In[2]", 8, "a, b, c, d = row"
    )


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("04.txt", ["`SyncDataCollector` was renamed to `Collector`"]),
        ("09.txt", ["This Python is 32-bit"]),
        ("11.txt", ["CUDA up to 12.4", "depends on the GPU"]),
        ("13.txt", ["[512,512]", "[512,1]"]),
        ("17.txt", ["loading cudnn_cnn64_9.dll"]),
        ("27.txt", ["GTX 1060", "6.1", "2.16.0+cu132", "is torch 2.14.1+cu126", "depends on the driver"]),
        ("29.txt", ["your own mujoco.py"]),
        ("36.txt", ["RTX 5070 Ti", "12.0", "is torch 2.16.0+cu13", "depends on the driver"]),
        ("40.txt", ["fbgemm.dll", "libomp140.x86_64.dll"]),
    ],
)
@pytest.mark.parametrize("form", ["plain", "cut at 40"])
def test_the_answer_is_specific(name, words, form):
    match = explain(in_form(form, text_of(name))).matches[0]
    assert [word for word in words if word not in match.summary + match.fix] == []


def test_a_build_is_said_to_fit_only_when_the_log_shows_all_that_decides_it():
    old_python = text_of("36.txt").replace("miniconda3", "Python39")
    assert "fits depends on the driver, which" in explainer.explain(old_python).matches[0].fix
    with_driver = f"| NVIDIA-SMI 581.29   Driver Version: 581.29   CUDA Version: 13.0 |\n{old_python}"
    assert "fits is torch 2.8.0 from cu12" in explainer.explain(with_driver).matches[0].fix


def test_a_gpu_that_no_build_supports_is_not_promised_one():
    kepler = text_of("36.txt").replace("RTX 5070 Ti", "GTX 760").replace("sm_120", "sm_30")
    assert explainer.explain(kepler).matches[0].fix.startswith("No build of PyTorch")


def test_an_unknown_language_without_a_number_lists_the_causes():
    explanation = explainer.explain("ImportError: DLL load failed while importing _C: Tuntematon virhe.")
    assert explanation.undecided
    assert [match.id for match in explanation.matches][:3] == ["dll-missing", "vc-runtime-old", "dll-init-failed"]
    assert not explainer.explain(text_of("05.txt")).undecided


def test_a_symptom_is_not_listed_beside_its_cause():
    for name in ("01.txt", "15.txt", "23.txt", "35.txt", "37.txt"):
        assert len(explainer.explain(text_of(name)).matches) == 1


def test_a_warning_ranks_below_the_error_and_a_harmless_one_apart():
    explanation = explainer.explain(text_of("13.txt") + text_of("06.txt"))
    assert [(match.id, match.status == "warn") for match in explanation.matches] == [
        ("gym-step-api", False),
        ("loss-broadcast", True),
    ]
    assert "out of date" in explanation.harmless[0]


def test_a_warning_is_not_passed_off_as_the_cause_of_an_unknown_error():
    explanation = explainer.explain(text_of("13.txt") + text_of("28.txt"))
    assert not explanation.found_a_problem
    assert explanation.unexplained == "sqlite3.OperationalError: no such table: passes"
