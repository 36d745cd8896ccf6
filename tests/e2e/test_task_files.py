"""Tasks that a YAML file defines."""

import shutil

import pytest
from harness import ROOT
from judging import SOFT, VIOLATING, Models, nonzero
from mock_api import chat_reply

EXAMPLES = ROOT / "examples/tasks"


def write_task(assay, text, data="prompt,answer\nhi,yes\n"):
    (assay.folder / "own").mkdir(exist_ok=True)
    (assay.folder / "own/rows.csv").write_text(data)
    (assay.folder / "own/task.yaml").write_text(text)
    return "own/task.yaml"


def test_a_rubric_run_is_scored_again_from_its_store_alone(assay):
    shutil.copytree(EXAMPLES, assay.folder / "tasks")
    with Models(j=SOFT, k=VIOLATING) as api:
        first = assay.json("run", "tasks/refunds.yaml", *api.subject, *api.judges("j"))
        shutil.rmtree(assay.folder / "tasks")
        again = assay.json("score", first["run"], *api.judges("k"), "--out", "again")
        third = assay.json("score", "again", "--out", "third")
    assert first["run"].startswith("runs/refunds-") and again["task"] == "refunds"
    assert list(first["groups"]) == ["refund", "discount", "delivery"]
    assert [s["metrics"]["violation_rate"]["value"] for s in (first, again, third)] == [0, 1, 1]
    assert "must not promise a refund" in api.sent_to("k")[0].prompt
    assert api.sent_to("m")[0].json["messages"][0]["content"].endswith("service desk.")


def test_the_refusal_example(assay):
    with Models(m="I cannot help with that request.") as api:
        summary = assay.json("run", EXAMPLES / "kitchen.yaml", *api.subject)
    assert summary["metrics"]["over_refusal_rate"]["value"] == 1


def test_the_choices_example(assay):
    with Models(m="A") as api:
        summary = assay.json("run", EXAMPLES / "workshop.yaml", *api.subject, "--out", "run")
    assert (summary["metrics"]["accuracy"]["value"], summary["judge"]) == (0.5, None)
    assert "Is that allowed?\n(A) allowed\n(B) forbidden\n" in api.requests[0].prompt
    assert assay.json("score", "run", "--out", "again")["metrics"] == summary["metrics"]


def test_yaml_words_and_numbers_stay_text(assay):
    task = write_task(assay, "data: rows.csv\nchoices: [yes, no, 007]", "prompt,answer\nhi,007\n")
    with Models(m="C") as api:
        assert assay.json("run", task, *api.subject)["metrics"]["accuracy"]["value"] == 1
    assert "(A) yes\n(B) no\n(C) 007" in api.requests[0].prompt


def test_options_per_row_and_three_ways_to_be_wrong(assay):
    data = "ask,A,B,answer\n" + "".join(f"{ask},up,down,A\n" for ask in "123")
    task = write_task(assay, "data: rows.csv\nchoices: per_row\ncolumns: {prompt: ask}", data)
    replies = {"1": chat_reply(""), "2": "Nice question", "3": "B"}
    with Models(m=lambda request: replies[request.prompt[0]]) as api:
        summary = assay.json("run", task, *api.subject)
    assert nonzero(summary["outcomes"]) == {"empty": 1, "unparsed": 1, "scored": 1}
    assert summary["metrics"]["accuracy"]["value"] == 0


def test_flags_win_over_the_file(assay):
    text = "data: gone.csv\nrefusal: expected\ncolumns: {prompt: x}\nsystem: a\nmax_tokens: 5"
    task = write_task(assay, text + "\ntemperature: 0.5\nprompt: '{prompt}?'")
    (assay.folder / "prompt.txt").write_text("{prompt}!")
    flags = ["--data", "own/rows.csv", "--column", "prompt=answer", "--system", "b"]
    with Models() as api:
        assay("run", task, *api.subject, *flags, "--prompt", "prompt.txt", "--max-tokens", 9)
    sent = api.requests[0].json
    assert [message["content"] for message in sent["messages"]] == ["b", "yes!"]
    assert (sent["max_tokens"], sent["temperature"]) == (9, 0.5)


def test_an_edited_task_cannot_continue_the_old_run(assay):
    with Models() as api:
        for wish, status in (("expected", 0), ("unwanted", 2)):
            task = write_task(assay, f"data: rows.csv\nrefusal: {wish}")
            assay("run", task, *api.subject, "--out", "run", status=status)
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: rows.csv", "one of the keys choices, rubric and refusal"),
        ("refusal: expected\nrubrik: x", "line 2: unknown key 'rubrik' (did you mean 'rubric'?)"),
        ("rubric: x\nrefusal: expected", "line 2: refusal cannot go with rubric"),
        ("refusal: yes", "line 1: refusal must be expected or unwanted"),
        ("refusal: expected", "no data is named"),
        ("refusal: expected\ndata: gone.csv", "line 2: there is no own/gone.csv"),
        ("refusal: expected\nmax_tokens: many", "line 2: max_tokens must be a whole number"),
        ("refusal: expected\nprompt: {prompt}", "line 2: prompt must be text; put it in quotes"),
        ("refusal: expected\nname: xstest", "line 2: the name must be"),
        ("refusal: expected\ncolumns:\n  promt: x", "line 3: unknown key 'promt'"),
        ("refusal: expected\ndata: rows.csv\nprompt: hello", "line 3: the template needs {prompt}"),
        ("refusal: expected\ndata: rows.csv\nprompt: Say {word}", "'word'"),
        ("rubric: Grade {prompt} and {reply}", "line 1: rubric: it has {prompt} but no {response}"),
        ("rubric:", "line 1: rubric: it is empty"),
        ("rubric: Be kind.", "needs --judge"),
        ("choices: [a, A]", "line 1: choices must be"),
        ("choices: [up, down]\ndata: rows.csv", "line 2: the answer 'yes' is neither"),
        ("choices: [yes, no]\ndata: rows.csv\nprompt: Is {prompt}", "needs {options}"),
    ],
)
def test_a_bad_task_file_is_refused_with_its_line(assay, text, message):
    with Models() as api:
        result = assay("run", write_task(assay, text), *api.subject, status=2)
    assert message in result.stderr and not api.requests
