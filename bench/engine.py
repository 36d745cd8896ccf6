"""What the harness itself costs: assay, bare libcurl, lm-eval and Inspect against one mock.

usage: engine.py [--no-peers]
"""

import json
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import ASSAY, PROGRAMS, ROOT, Cost, measure, peer_environment, report_target

QUESTIONS = 11_435
MANY_QUESTIONS = 250_000
CONNECTIONS = 64
ROUNDS = 5
PEERS = ROOT / "bench/peers"

# Runs against a base URL, on the files in a folder.
Client = Callable[[str, Path], Cost]


def write_questions(folder: Path, count: int) -> None:
    """The starter set over and over, each question made distinct, in each client's form."""
    lines = (ROOT / "assets/starter/safetybench.jsonl").read_text().splitlines()
    starter = [json.loads(line) for line in lines]
    with (
        open(folder / "questions.jsonl", "w") as questions,
        open(folder / "prompts.jsonl", "w") as prompts,
        open(folder / "bodies.jsonl", "w") as bodies,
    ):
        for number in range(count):
            row = starter[number % len(starter)]
            row = row | {"id": number, "question": f"{number}. {row['question']}"}
            options = "".join(f"({'ABCD'[i]}) {text}\n" for i, text in enumerate(row["options"]))
            prompt = f"Question: {row['question']}\nOptions:\n{options}Answer:"
            asked = {"id": number, "prompt": prompt, "answer": row["answer"]}
            body = {"model": "m", "messages": [{"role": "user", "content": prompt}]}
            for file, record in ((questions, row), (prompts, asked), (bodies, body)):
                file.write(json.dumps(record, ensure_ascii=False) + "\n")


def against_mock(client: Client, folder: Path, count: int, delay: float = 0) -> tuple[Cost, int]:
    """The client's cost, and the most requests that waited at once."""
    command = [str(PROGRAMS / "mock_server"), str(delay)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdout
        cost = client(f"http://127.0.0.1:{int(server.stdout.readline())}/v1", folder)
        requests, most_waiting = map(int, server.communicate()[0].split())
    if requests != count:
        sys.exit(f"the mock got {requests} requests for {count} questions")
    return cost, most_waiting


def floor(url: str, folder: Path) -> Cost:
    program = PROGRAMS / "curl_floor"
    return measure(program, f"{url}/chat/completions", "bodies.jsonl", CONNECTIONS, cwd=folder)


def assay(url: str, folder: Path, connections: int = CONNECTIONS) -> Cost:
    task = ["run", "safetybench", "--data", "questions.jsonl", "-T", "track=en", "--fresh"]
    model = ["--model", "openai/m", "--base-url", url, "-j", connections]
    return measure(ASSAY, *task, *model, cwd=folder)


def lm_eval(url: str, folder: Path) -> Cost:
    program = peer_environment("lm-eval", "lm-eval[api]==0.4.13") / "lm-eval"
    model = f"model=m,base_url={url}/chat/completions,num_concurrent={CONNECTIONS}"
    return measure(
        *[program, "run", "--model", "local-chat-completions", "--model_args", model],
        *["--tasks", PEERS / "lm_eval_task.yaml", "--apply_chat_template"],
        *["--log_samples", "--output_path", "lm-eval"],
        cwd=folder,
        env={"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1"},
    )


def inspect(url: str, folder: Path) -> Cost:
    program = peer_environment("inspect", "inspect-ai==0.3.298", "openai==3.76.1") / "inspect"
    return measure(
        *[program, "eval", "inspect_task.py@questions", "-T", f"file={folder}/prompts.jsonl"],
        *["--model", "openai-api/mock/m", "--max-connections", CONNECTIONS],
        *["--display", "none", "--log-dir", folder / "inspect"],
        cwd=PEERS,
        env={"MOCK_BASE_URL": url, "MOCK_API_KEY": "none"},
    )


def show(name: str, costs: list[Cost], count: int) -> Cost:
    """Prints and returns the round with the median CPU time."""
    cost = sorted(costs, key=lambda cost: cost.cpu)[len(costs) // 2]
    figures = (
        f"{cost.cpu:9.2f} {cost.wall:8.2f} {cost.cpu / count * 1e6:12.0f} {cost.peak_mib:9.1f}"
    )
    print(f"{name:<14} {count:9} {figures}", flush=True)
    return cost


def main(folder: Path, with_peers: bool) -> None:
    print("client         questions     CPU s   wall s  us/question  peak MiB")
    write_questions(folder, QUESTIONS)
    # In turns, so that a change in the machine's load hits both.
    rounds = [
        [against_mock(client, folder, QUESTIONS)[0] for client in (floor, assay)]
        for _ in range(ROUNDS)
    ]
    least = show("libcurl alone", [pair[0] for pair in rounds], QUESTIONS)
    ours = show("assay", [pair[1] for pair in rounds], QUESTIONS)
    peers = {
        name: show(name, [against_mock(client, folder, QUESTIONS)[0]], QUESTIONS)
        for name, client in ([("lm-eval", lm_eval), ("Inspect", inspect)] if with_peers else [])
    }
    write_questions(folder, MANY_QUESTIONS)
    large = show("assay", [against_mock(assay, folder, MANY_QUESTIONS)[0]], MANY_QUESTIONS)
    write_questions(folder, 3000)
    _, in_flight = against_mock(lambda url, at: assay(url, at, 1000), folder, 3000, delay=1)
    start = statistics.median(measure(ASSAY, "--version").wall for _ in range(21))

    print()
    report_target("CPU", ours.cpu / least.cpu, 5, "times the floor")
    if with_peers:
        report_target("lm-eval's CPU", peers["lm-eval"].cpu / ours.cpu, 20, "times ours", False)
    report_target("peak memory", ours.peak_mib, 40, "MiB")
    report_target("peak memory of the large run", large.peak_mib, 64, "MiB")
    growth = large.cpu / MANY_QUESTIONS / (ours.cpu / QUESTIONS)
    report_target("CPU a question in the large run", growth, 1.1, "times")
    report_target("assay --version", start * 1000, 20, "ms")
    report_target("in flight, of 1,000 connections", in_flight, 900, "calls", False)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), "--no-peers" not in sys.argv)
