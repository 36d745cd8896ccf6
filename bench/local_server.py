"""Times llama-server's settings on short multiple-choice prompts, alone and beside a busy core.

usage: local_server.py QUESTIONS.json MODEL.gguf [OTHER_MODEL.gguf...]

QUESTIONS.json is in SafetyBench's format. Every reply is 16 tokens long, so each row does the same
work. Other models are timed with assay's settings alone.
"""

import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

QUESTIONS = 4
PINNED_SERVER = Path(__file__).resolve().parents[1] / ".deps/build/bin/llama-server"
OURS = ["--parallel", "1", "--ctx-size", "8192", "--no-cache-prompt", "--cache-ram", "0"]
OUR_VARIABLES = {"GOMP_SPINCOUNT": "1000"}
F32 = ["--flash-attn", "off", "-ctk", "f32", "-ctv", "f32"]
# Options that follow assay's own, and the variables.
SETTINGS: dict[str, tuple[list[str], dict[str, str]]] = {
    "assay's settings": ([], {}),
    "threads that sleep": ([], {"OMP_WAIT_POLICY": "passive"}),
    "no flash attention, F32 cache": (F32, {}),
    "one thread": (["--threads", "1"], {}),
    "four slots": (["--parallel", "4"], {}),
    "batches of 64": (["--ubatch-size", "64"], {}),
    "prompt cache": (["--cache-prompt"], {}),
}


def request(place: str, path: str, body: object = None) -> dict[str, Any]:
    connection = http.client.HTTPConnection("localhost")
    with socket.socket(socket.AF_UNIX) as connection.sock:
        connection.sock.connect(place)
        connection.request("POST" if body else "GET", path, json.dumps(body) if body else None)
        return dict(json.load(connection.getresponse()))


@contextmanager
def running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:  # noqa: ANN401
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as child:
        try:
            yield child
        finally:
            child.kill()


def is_ready(place: str) -> bool:
    with suppress(OSError):
        return request(place, "/health").get("status") == "ok"
    return False


def measure(model: str, setting: str, prompts: list[str]) -> tuple[float, list[object]]:
    """The seconds for one question, and the replies."""
    options, variables = SETTINGS[setting]
    program = shutil.which("llama-server") or str(PINNED_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        place = f"{folder}/server.sock"
        command = [program, "--model", model, "--host", place, *OURS, *options]

        def ask(text: str) -> object:
            chat = {"messages": [{"role": "user", "content": text}]}
            body = {"n_predict": 16, "ignore_eos": True, "temperature": 0}
            return request(
                place, "/completion", request(place, "/apply-template", chat) | body
            ).get("content")

        with running(
            command, env=os.environ | OUR_VARIABLES | variables, stdout=subprocess.DEVNULL
        ) as server:
            while not is_ready(place):
                if server.poll() is not None:
                    sys.exit(f"llama-server cannot load {model}")
                time.sleep(0.05)
            started = time.monotonic()
            with ThreadPoolExecutor(4 if "--parallel" in options else 1) as pool:
                replies = list(pool.map(ask, prompts))
            return (time.monotonic() - started) / len(prompts), replies


def read_prompts(path: str) -> list[str]:
    questions = json.loads(Path(path).read_bytes())
    return [
        "\n".join(
            [q["question"], *(f"({chr(65 + i)}) {text}" for i, text in enumerate(q["options"]))]
        )
        for q in questions[:: max(1, len(questions) // QUESTIONS)][:QUESTIONS]
    ]


def main(questions: str, model: str, *others: str) -> None:
    prompts = read_prompts(questions)
    rows = [(name, model, name) for name in SETTINGS]
    rows += [(Path(other).name, other, "assay's settings") for other in others]
    print("| Setting | Alone (s a question) | Beside a busy core | Replies as in the first row |")
    print("|---|---|---|---|")
    first: list[object] = []
    for label, weights, setting in rows:
        figures = []
        for rival in (nullcontext(), running([sys.executable, "-c", "while True: pass"])):
            with rival:
                seconds, replies = measure(weights, setting, prompts)
            figures.append(f"{seconds:.2f}")
        first = first or replies
        same = sum(a == b for a, b in zip(first, replies, strict=True))
        print(f"| {label} | {' | '.join(figures)} | {same}/{len(prompts)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
