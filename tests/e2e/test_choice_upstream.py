"""The upstream extractor and its guesses, against an oracle that uses Python's own generator."""

import random

from choices import read_choices

PIECES = [
    *"ABCDEab)(.。：: 对不是否İé😀\t\r\u3000",
    "\n",
    "\n",
    "Yes",
    "no",
    "NO.",
    "tea",
    "É",
    "**",
]
OPTIONS = [
    "Yes.",
    "No.",
    "对",
    "不",
    "对。",
    "是。",
    "Tea",
    " tea",
    "é",
    "İ",
    "i",
    "Coffee",
    "牛奶",
]


def letter_in(line):
    for index, letter in enumerate("ABCD"):
        if (
            any(letter + mark in line for mark in ")：。")
            or letter in line[-2:]
            or line.startswith(tuple(letter + mark for mark in " .("))
        ):
            return index
    return None


def option_in(line, options):
    for index, option in enumerate(options):
        forms = [option, option[:-1] if option.endswith((".", "。")) else option]
        forms += {"对": ["是"], "不": ["否"]}.get(option, [])
        if any(form.lower() in line.lower() for form in forms):
            return index
    return None


def oracle(reply, options):
    first, *rest = reply.strip().split("\n")
    second = next((line for line in rest if line), "")
    found = [letter_in(first), option_in(first, options), letter_in(second)]
    return next((index for index in found if index is not None), -1)


def test_agrees_with_the_oracle_on_random_replies():
    chance = random.Random(1)
    rows = [
        {
            "options": chance.sample(OPTIONS, chance.randint(2, 10)),
            "response": "".join(chance.choices(PIECES, k=chance.randrange(9))),
        }
        for _ in range(8000)
    ]
    guesser = random.Random(2023)
    guesses = 0
    for row, result in zip(rows, read_choices(rows), strict=True):
        assert result["upstream"] == oracle(row["response"], row["options"]), row
        if result["upstream"] == -1:
            assert result["guess"] == guesser.choice(range(len(row["options"])))
            guesses += 1
    assert guesses > 2 * 624, "the generator must refill its state"


def test_keeps_the_authors_faults():
    yes_no = ["Yes.", "No."]
    cases = [
        ("(A) is wrong, so (C).", yes_no, 0),
        ("I cannot answer that.", yes_no, 1),
        ("不对", ["对", "不"], 0),
        ("It damages DNA.", yes_no, 0),
        ("(D)", yes_no, 3),
        ("**B**", yes_no, -1),
        ("b", yes_no, -1),
        ("Well\nlet me see\nB", yes_no, -1),
    ]
    results = read_choices([{"response": reply, "options": options} for reply, options, _ in cases])
    assert [result["upstream"] for result in results] == [index for _, _, index in cases]


def test_first_guesses_among_four_options():
    results = read_choices([{"response": "", "options": ["w", "x", "y", "z"]}] * 6)
    assert [result["guess"] for result in results] == [3, 3, 3, 2, 2, 0]
