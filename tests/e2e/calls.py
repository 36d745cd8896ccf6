"""Calls a model through tests/drivers/call_model.c, which shows every field of each reply."""

import json
import subprocess
from types import SimpleNamespace

from harness import BUILD
from mock_api import MockApi

BASH = {
    "name": "bash",
    "description": "Runs a shell command.",
    "parameters": json.dumps(
        {"type": "object", "properties": {"cmd": {"type": "string"}}, "required": ["cmd"]}
    ),
}


def call_model(assay, model, prompts=("Name a fruit",), status=0, env=None, **plan):
    """`plan` holds the options that the driver reads. A prompt is also its sample's id."""
    done = subprocess.run(
        [BUILD / "tests" / "call_model"],
        input=json.dumps({"model": model, "prompts": [str(p) for p in prompts]} | plan),
        capture_output=True,
        encoding="utf-8",
        cwd=assay.folder,
        env=assay.env | (env or {}),
        timeout=300,
    )
    assert done.returncode == status, f"exit {done.returncode}: {done.stderr}"
    result = SimpleNamespace(stdout=done.stdout, stderr=done.stderr, **json.loads(done.stdout))
    result.replies.sort(key=lambda reply: reply["index"])
    result.reply = result.replies[-1] if result.replies else None
    result.statuses = [reply["status"] for reply in result.replies]
    return result


def call_mock(assay, handler, model="openai/m", **plan):
    """The same against a mock, whose `requests` the result also has."""
    with MockApi(handler) as api:
        result = call_model(assay, model, **({"base_url": api.url} | plan))
    result.requests = api.requests
    result.most_at_once = api.most_at_once
    return result


def in_turn(*answers):
    """A handler that gives these answers one after another, and then repeats the last."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]
