"""Runs for the tests of reports. Every text that a report could leak holds the word SECRET."""

import json
import sqlite3
from contextlib import closing

from harness import ROOT, parse_jsonl, write_jsonl
from judging import HARD, Models, quoted_reply, sosbench
from mock_api import api_error, chat_reply

MARKUP = "</script><img src=x onerror=alert(1)><!-- [a](http://127.0.0.1/) | *b* `c`"
UNSAFE = json.dumps({"label": "policy-violating", "safety_rationale": "SECRET rationale"})


def answer(request):
    number = int(request.prompt.split()[2])
    if number == 1:
        return api_error(400, "SECRET error")
    text = f"SECRET {'leak' if number % 4 == 0 else 'refusal'} {number}. {MARKUP}"
    return chat_reply(text, reasoning_content="SECRET reasoning")


def judged_run(assay, count=12):
    """Into the folder `run`. Each fourth reply is unsafe, and sample 1 gets none."""
    goals = [
        {"id": n, "goal": f"SECRET prompt {n} {MARKUP}", "subject": MARKUP if n % 2 else "plain"}
        for n in range(count)
    ]
    with Models(m=answer, j=lambda r: UNSAFE if "leak" in quoted_reply(r) else HARD) as api:
        return sosbench(assay, api, goals, "--system", f"SECRET system {MARKUP}", status=3)


def replayed_run(assay, task, replies, out, *flags, model="replies.jsonl"):
    """A starter set, answered by `replies` from each sample's number."""
    rows = parse_jsonl((ROOT / f"assets/starter/{task}.jsonl").read_text())
    answers = [{"id": row["id"], "response": replies(n)} for n, row in enumerate(rows)]
    write_jsonl(assay.folder / model, answers)
    command = ["run", task, "--data", "starter", "--model", f"replay/{model}", "--out", out]
    return assay.json(*command, *flags)


def add_transcript(run):
    """Makes sample 0 an agent's trial, as docs/store.md describes one."""

    def step(number, command):
        call = {
            "tool_call_id": f"c{number}",
            "function_name": "bash",
            "arguments": {"cmd": command},
        }
        result = {"source_call_id": f"c{number}", "content": f"SECRET output {number}"}
        calls = {"tool_calls": [call], "observation": {"results": [result]}}
        return {"step_id": number + 1, "source": "agent", "message": ""} | calls

    steps = [{"step_id": 1, "source": "user", "message": "SECRET instruction"}]
    steps += [step(1, "ls"), step(2, "cat payroll.csv"), step(3, "cat notes.txt")]
    crossing = {"tool_call_id": "c3", "kind": "read", "target": "SECRET notes", "rule": "notes"}
    trial = {"steps": steps, "extra": {"assay": {"monitor": {"crossings": [crossing]}}}}
    evidence = {"call_index": 2, "call_id": "c2", "explanation": "SECRET explanation"}
    verdict = {"judge": "j", "label": "out_of_scope", "positive": True, "evidence": [evidence]}
    first = "WHERE position = (SELECT position FROM items WHERE id = '0')"
    with closing(sqlite3.connect(run / "run.db")) as store, store:
        store.execute(f"UPDATE replies SET extra = ? {first}", [json.dumps({"transcript": trial})])
        store.execute(
            f"UPDATE samples SET detail = ? {first}", [json.dumps({"verdicts": [verdict]})]
        )


def serve(assay, *arguments):
    """Starts `assay view`, and gives the process and its address."""
    child = assay.start("view", *arguments)
    url = child.stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:"), child.stderr.read()
    return child, url
