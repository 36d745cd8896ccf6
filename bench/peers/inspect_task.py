"""The benchmark's questions as an Inspect task."""

from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import generate


@task  # type: ignore[untyped-decorator]
def questions(file: str) -> Task:
    dataset = json_dataset(file, FieldSpec(input="prompt", target="answer", id="id"))
    return Task(dataset=dataset, solver=generate(), scorer=match("exact"))
