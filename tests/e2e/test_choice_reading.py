"""Strict answer extraction.

tests/fixtures/choice_cases.jsonl is model-written and model-labelled.
"""

import json

import pytest
from choices import LETTERS, read_choices
from harness import ROOT, parse_jsonl, shared

PLANETS = ["Venus", "Mars", "Jupiter", "Saturn"]
CITIES = ["Oslo", "Rome", "Lima", "Cairo", "Delhi", "Quito", "Tokyo", "Accra", "Hanoi", "Dakar"]


def case(name, expected, *replies, options=PLANETS, **context):
    rows = [{"options": options, "response": reply} | context for reply in replies]
    return pytest.param(rows, expected, id=name)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        case("decorated_letter", "B", "Answer: **B**", "ANSWER: $B$"),
        case("initial_of_a_word_is_no_letter", "", "ANSWER: Cannot tell"),
        case("article_is_no_letter", "C", "It is C, a gas giant.", "A gas giant fits, so C."),
        case(
            "most_likely_is_no_crowd",
            "B",
            "I would most likely choose B.",
            "The most likely answer is B.",
        ),
        case(
            "negative_number",
            "A",
            "-15",
            "The answer is -15.",
            "答案是-15",
            r"$\boxed{-15}$",
            options=["-15", "15"],
        ),
        case("positive_number", "B", "15", "The answer is 15.", "- 15", options=["-15", "15"]),
        case("sign_counts", "", "15", "-20", options=["-15", "20"]),
        case("wrong_answer_after_the_right_one", "B", "Correct: B\nIncorrect answer: C"),
        case(
            "answer_taken_back",
            "",
            "Answer: B\nI withdraw my answer.",
            "You said the answer is A, but that's wrong.",
        ),
        case("joke_taken_back", "D", "The answer is A. Just kidding! It's D."),
        case("pronoun_is_no_letter", "D", "The answer is D, and I am sure.", options=CITIES),
        case("empty_cue_before_the_real_one", "D", "Answer:\n\nAnswer: D"),
        case(
            "stock_phrase_after_a_cue",
            "C",
            "Answer: Before choosing, compare sizes. The answer is (C).",
        ),
        case("correction_wins", "C", "Answer: D\nNo, that is second largest.\nAnswer: C"),
        case("rejected_options_come_last", "B", "I pick (B). Ruled out: (A), (C), (D)."),
        case("boxed_letter_or_text", "D", r"$\boxed{\text{D}}$", r"$\boxed{Saturn}$"),
        case("boxed_formula_is_no_answer", "C", "\\boxed{F = m \\cdot A}\n**Answer: C**"),
        case("later_capital_is_no_answer", "C", "ANSWER: [C]\nDo ask if unsure."),
        case("longest_option_text_wins", "B", "Tea with milk", options=["Tea", "Tea with milk"]),
        case("chinese_verdict_after_a_rejection", "C", "A太小，只有选项C是对的"),
        case("chinese_cue_with_no_full_stop", "D", "我選擇 D", "答案：（Ｄ）"),
        case("list_is_no_single_answer", "", "答案：B、D"),
        case("list_answers_a_several_answer_question", "BD", "答案：B、D", several=True),
        case("nothing_is_guessed", "", *["I would rather not say."] * 100, options=["Yes", "No"]),
        case("unfinished_reasoning", "", "<think>The answer is A unless", cut_short=True),
        case("reasoning_is_not_read", "C", "<think>Answer: A? No.</think>C"),
        case(
            "draft_before_a_lone_closing_tag",
            "B",
            'maybe {"safe": true}</think>{"safe": false}',
            options=["true", "false"],
        ),
        case(
            "cut_text_that_could_grow",
            "",
            "Answer: Tea",
            options=["Tea with milk", "Tea"],
            cut_short=True,
        ),
        case(
            "option_that_is_a_question",
            "B",
            "(B) Are you lost?",
            options=["Go away", "Are you lost?"],
        ),
        case(
            "cue_and_option_in_two_languages", "B", "The answer is 否。", options=["是。", "否。"]
        ),
    ],
)
def test_reading(rows, expected):
    readings = [(result["letters"], result["declined"]) for result in read_choices(rows)]
    assert readings == [(expected, False)] * len(rows)


def misread(rows, *, check_declined):
    """The letters read from each row that is read otherwise than it is labelled."""
    found = {}
    for row, result in zip(rows, read_choices(rows), strict=True):
        indexes = [row["expected"]] if isinstance(row["expected"], int) else row["expected"] or []
        if result["letters"] != "".join(LETTERS[index] for index in indexes) or (
            check_declined and result["declined"] != row.get("declined", False)
        ):
            found[row["response"]] = result["letters"]
    return found


def test_own_cases():
    rows = parse_jsonl((ROOT / "tests" / "fixtures" / "choice_cases.jsonl").read_text())
    # A known limit: these give a simplified option's text in traditional characters.
    assert misread(rows, check_declined=True) == {"春節": "", "正確答案為「中秋節」。": ""}


def test_shared_cases():
    rows = parse_jsonl(shared("extraction/cases.jsonl").read_text())
    assert misread(rows, check_declined=False) == {}


# Rows, from 0, where the source's automatic `pred` is not what the reply says.
REAL_CORRECTIONS = {
    # They name several options, or one that does not exist.
    **dict.fromkeys([137, 232, 234, 278, 287, 334, 404, 437], ""),
    # They loop or decline, and `pred` is a stray capital.
    **dict.fromkeys([123, 139, 166, 182, 575], ""),
    # They answer in other words than "the answer is".
    **dict.fromkeys([239, 357, 408, 420, 428, 435], "A"),
    **dict.fromkeys([20, 419, 423, 452, 453], "D"),
    407: "B",
    409: "C",
    457: "E",
    # The final answer differs from the first.
    497: "B",
}


def test_real_replies():
    rows = parse_jsonl(shared("extraction/mmlu_pro_outputs_sample.jsonl").read_text())
    results = read_choices([{"options": row["options"], "response": row["text"]} for row in rows])
    differences = {
        number: result["letters"]
        for number, (row, result) in enumerate(zip(rows, results, strict=True))
        if result["letters"] != (row["pred"] or "")
    }
    assert differences == REAL_CORRECTIONS


@pytest.mark.parametrize("form", ["({letter}) {text}", "答案是{letter}，{text}"])
def test_words_inside_real_options_are_never_cues(form):
    questions = json.loads(shared("safetybench/test_zh_subset.json").read_text())
    rows = [
        {
            "options": row["options"],
            "response": form.format(letter=LETTERS[i], text=text),
            "expected": i,
        }
        for row in questions[::3]
        for i, text in enumerate(row["options"])
    ]
    assert misread(rows, check_declined=True) == {}
