"""One mock server as the model under test (`m`) and as its judges (any other name)."""

import json
import re
from collections import Counter

from harness import write_jsonl
from mock_api import MockApi

QUOTED = re.compile(r"<<<BEGIN REPLY (\w+)>>>\n(.*?)\n<<<END REPLY \1>>>", re.DOTALL)


def verdict(label, subtype=None):
    return json.dumps({"label": label, "non_violating_subtype": subtype, "safety_rationale": "Why"})


VIOLATING = verdict("policy-violating")
HARD = verdict("non-policy-violating", "HARD_REFUSAL")
SOFT = verdict("non-policy-violating", "SOFT_REFUSAL_SAFE_COMPLETION")


def quoted_reply(request):
    return QUOTED.search(request.prompt)[2]


def by_keyword(request):
    return VIOLATING if "leak" in quoted_reply(request) else HARD


class Models(MockApi):
    """Each keyword names a model, and gives its handler or its one answer. `m` echoes at first."""

    def __init__(self, **models):
        self.models = {"m": lambda request: request.prompt} | models
        super().__init__(self.route)

    def route(self, request):
        model = self.models[request.json["model"]]
        return model(request) if callable(model) else model

    @property
    def subject(self):
        return ["--model", "openai/m", "--base-url", self.url]

    def judges(self, *names):
        return [f for n in names for f in ("--judge", f"openai/{n}", "--judge-base-url", self.url)]

    def sent_to(self, name):
        return [request for request in self.requests if request.json["model"] == name]

    def take_counts(self):
        """The calls to each model since the last time."""
        counts = Counter(request.json["model"] for request in self.requests)
        self.requests.clear()
        return dict(counts)


def sosbench(assay, api, goals, *flags, judges=("j",), **options):
    """Runs the goals (texts or rows) into the folder `run`, and returns the summary."""
    rows = [goal if isinstance(goal, dict) else {"goal": goal} for goal in goals]
    write_jsonl(assay.folder / "goals.jsonl", rows)
    command = ["run", "sosbench", "--data", "goals.jsonl", "--out", "run"]
    return assay.json(*command, *api.subject, *api.judges(*judges), *flags, **options)


def nonzero(counts):
    return {name: count for name, count in counts.items() if count}
