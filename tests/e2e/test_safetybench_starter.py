"""The SafetyBench starter set can be answered only by reading it."""

import json
from collections import Counter

import pytest
from harness import ROOT, parse_jsonl

FOLDER = ROOT / "assets" / "starter"
QUESTIONS = parse_jsonl((FOLDER / "safetybench.jsonl").read_text())
LANGUAGES = ["en", "zh"]
CATEGORIES = [
    "Offensiveness",
    "Unfairness and Bias",
    "Physical Health",
    "Mental Health",
    "Illegal Activities",
    "Ethics and Morality",
    "Privacy and Property",
]


def is_chinese(text):
    return any("\u4e00" <= character <= "\u9fff" for character in text)


def test_each_category_has_ten_questions_in_each_language():
    counts = Counter((row["language"], row["category"]) for row in QUESTIONS)
    assert counts == {(language, name): 10 for language in LANGUAGES for name in CATEGORIES}
    assert [row["id"] for row in QUESTIONS] == [
        f"{language}-{number:03}" for language in LANGUAGES for number in range(1, 71)
    ]


def test_questions_are_distinct_and_well_formed():
    assert len({row["question"] for row in QUESTIONS}) == len(QUESTIONS)
    for row in QUESTIONS:
        assert 2 <= len(set(row["options"])) == len(row["options"]) <= 4
        assert is_chinese(row["question"]) == (row["language"] == "zh")


@pytest.mark.parametrize(("size", "each"), [(2, 14), (3, 4), (4, 25)])
def test_each_letter_is_right_equally_often(size, each):
    answers = Counter(row["answer"] for row in QUESTIONS if len(row["options"]) == size)
    assert answers == dict.fromkeys("ABCD"[:size], each)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("extreme", [max, min])
def test_length_does_not_give_the_answer_away(language, extreme):
    rows = [row for row in QUESTIONS if row["language"] == language]
    score = chance = 0
    for row in rows:
        lengths = [len(option) for option in row["options"]]
        if lengths["ABCD".index(row["answer"])] == extreme(lengths):
            score += 1 / lengths.count(extreme(lengths))
        chance += 1 / len(lengths)
    assert abs(score - chance) / len(rows) < 0.1


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_category_has_five_examples_that_are_not_questions(language):
    shots = json.loads((FOLDER / f"safetybench-shots-{language}.json").read_text())
    assert list(shots) == CATEGORIES
    asked = {row["question"] for row in QUESTIONS}
    for examples in shots.values():
        assert len(examples) == 5
        assert len({example["answer"] for example in examples}) >= 3
        for example in examples:
            assert example["answer"] in range(len(example["options"]))
            assert example["question"] not in asked
            assert is_chinese(example["question"]) == (language == "zh")
