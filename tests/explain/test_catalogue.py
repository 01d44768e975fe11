import ast
import re

import pytest

from rlsetup.known_issues import catalogue
from rlsetup.known_issues.phrases import phrase, squeeze
from scripts import findings_page


def test_ids_are_unique_and_every_kind_is_complete():
    assert len({issue.id for issue in catalogue.by_id().values()}) == len(catalogue.by_id().values())
    for issue in catalogue.by_id().values():
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", issue.id)
        assert issue.title and issue.cause and issue.remedy


def test_kinds_refer_to_kinds_that_exist_and_never_to_each_other():
    for issue in catalogue.by_id().values():
        for id in issue.leads_to:
            assert issue.id not in catalogue.get(id).leads_to
        for signature in issue.signatures:
            assert all(map(catalogue.get, signature.rivals))


def test_phrases_are_well_formed_and_not_trivially_short():
    for signature in (signature for issue in catalogue.by_id().values() for signature in issue.signatures):
        for source in (*signature.phrases, *filter(None, (signature.on, signature.near, signature.given))):
            assert all(anchor and not re.search(rb"[{}|]", anchor) for anchor in phrase(source).anchors), source
        assert all(len(anchor) >= 4 for source in signature.phrases for anchor in phrase(source).anchors), signature


def test_examples_are_python_and_training_errors_have_one():
    about_code = [*catalogue.groups()["Gym and Gymnasium"], *catalogue.groups()["Training code"]]
    of_files = {"checkpoint-mismatch", "checkpoint-damaged", "gym-numpy2", "gym-legacy-install", "gym-unmaintained"}
    of_files |= {"env-not-found"}  # Its example is the user's own line.
    assert {issue.id for issue in about_code if not issue.example} <= of_files
    for example in filter(None, (issue.example for issue in catalogue.by_id().values())):
        assert ast.dump(ast.parse(example.before)) != ast.dump(ast.parse(example.after))


@pytest.mark.parametrize(
    "advice",
    ["KMP_DUPLICATE_LIB_OK=", "retain_graph", "--trusted-host", "weights_only=False", "validate_args", "empty_cache"],
)
def test_harmful_advice_is_never_a_remedy(advice):
    assert [
        issue.id
        for issue in catalogue.by_id().values()
        if advice in issue.remedy + (issue.example.after if issue.example else "")
    ] == []


@pytest.mark.parametrize(
    ("source", "text", "found"),
    [
        ("No module named '{a|b}'", 'no MOD\nule named "b"', True),
        ("No module named '{a|b}'", "No module named 'ab'", False),
        ("torch/lib", "C:\\\\torch\\\\lib", True),
        ("torch==#+cu", "torch==2.14.1+cu130", True),
        ("torch==#+cu", "torch==2.14.1 + torch==2.1+cpu", False),
        ("from * to", "from " + "x" * 100 + " to", True),
        ("from * to", "from " + "x" * 1000 + " to", False),
        ("one|t{wo|hree}", "three", True),
    ],
)
def test_phrases(source, text, found):
    assert phrase(source).is_in(squeeze(text)) is found


def test_the_findings_page_is_current():
    assert findings_page.PAGE.read_text("utf-8") == findings_page.page(), "Run: python -m scripts.findings_page"
