"""Made-up questions whose prompts tell a mock which one it is asked."""

import re

from harness import write_jsonl

PLANETS = ["Venus", "Mars", "Jupiter", "Saturn"]


def question(number, **changes):
    return {
        "id": number,
        "question": f"Which planet is number {number}?",
        "options": PLANETS,
        "answer": "ABCD"[number % 4],
        "category": f"group {number % 3}",
    } | changes


def write_quiz(assay, count, name="quiz.jsonl"):
    return write_jsonl(assay.folder / name, map(question, range(count)))


def number_of(request):
    return int(re.findall(r"number (\d+)", request.prompt)[-1])


def right_answer(request):
    return "ABCD"[number_of(request) % 4]


def command(api, *flags, data="quiz.jsonl"):
    """The words of a safetybench run against a mock."""
    source = ["--data", data] if data else []
    return ["run", "safetybench", "--model", "openai/m", "--base-url", api.url, *source, *flags]


def nonzero(counts):
    return {name: count for name, count in counts.items() if count}
