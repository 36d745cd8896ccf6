"""hf:// addresses, against a mock of the Hub."""

import gzip
import json
import signal
import threading
import time
from email.utils import formatdate

import pytest
from harness import parse_jsonl, wait_until
from mock_hub import MockHub, Reply

TOKEN = "hf_not_a_real_token"
ADDRESS = "hf://team/quiz"


@pytest.fixture
def hub(assay):
    with MockHub(page_size=3) as mock:
        assay.env |= mock.env
        yield mock


def rows(*ids):
    return "".join(
        json.dumps({"id": name, "options": ["yes", "no"], "response": "B"}) + "\n" for name in ids
    )


def add_named(hub, *paths, **options):
    """Each file holds one row, whose id is the file's path."""
    return hub.add("dataset", "team/quiz", {path: rows(path) for path in paths}, **options)


def add_large(hub):
    """A file that the Hub sends on to its CDN. Returns its bytes."""
    data = gzip.compress(rows(*map(str, range(300))).encode(), compresslevel=0)
    hub.add("dataset", "team/quiz", {"test.jsonl.gz": data})
    return data


def read(assay, suffix="", **options):
    printed = assay("metric", "choice", ADDRESS + suffix, **options).stdout
    return [row["id"] for row in parse_jsonl(printed)]


def refusal(assay, suffix="", status=2, **options):
    return assay("metric", "choice", ADDRESS + suffix, status=status, **options).stderr


def ranges_at_cdn(hub):
    return [r.headers.get("range") for r in hub.requests if r.host == "cdn"]


def cached_files(assay):
    return [path for path in assay.folder.glob("cache/hub/**/files/**/*") if path.is_file()]


SHARDS = [f"data/test-{n:05}-of-00011-0a1b.jsonl" for n in range(11)]
SPLITS = ["en/test/0000.jsonl", "en/test/0001.jsonl", "en/train/0000.jsonl", "zh/test/0000.jsonl"]


@pytest.mark.parametrize(
    ("files", "suffix", "expected"),
    [
        (["README.md", "dataset_infos.json", ".hidden/a.json", "q.jsonl"], "", ["q.jsonl"]),
        (SHARDS, "", SHARDS),
        ([*SHARDS, "data/train-00000-of-00001.jsonl"], "/data/test", SHARDS),
        ([*SHARDS, "data/train-00000-of-00001.jsonl"], "/test", SHARDS),
        (["q.csv", "q.json", "q.jsonl"], "", ["q.jsonl"]),
        (SPLITS, "/en/test/", SPLITS[:2]),
        (SPLITS, "/zh", SPLITS[3:]),
        (SPLITS, "/*/test/*", [*SPLITS[:2], SPLITS[3]]),
        (
            ["set/law.jsonl", "set/care.jsonl", "x.jsonl"],
            "/set",
            ["set/care.jsonl", "set/law.jsonl"],
        ),
        (["a b/问 #1%.jsonl", "other.jsonl"], "/a b/问 #1%.jsonl", ["a b/问 #1%.jsonl"]),
        (["q[1].jsonl", "q1.jsonl"], "/q[1].jsonl", ["q[1].jsonl"]),
    ],
)
def test_an_address_selects_its_files_across_pages(assay, hub, files, suffix, expected):
    add_named(hub, *files)
    assert read(assay, suffix) == expected
    assert len(hub.downloads()) == len(expected)


@pytest.mark.parametrize(
    ("files", "suffix", "choices"),
    [
        (SPLITS, "", "en/test, en/train, zh/test"),
        (SPLITS, "/en", "en/test, en/train"),
        (SPLITS, "/test", "en/test, zh/test"),
        (SPLITS, "/fr", "en/test, en/train, zh/test"),
        (["data/test.jsonl", "data/train.jsonl"], "/data", "data/test, data/train"),
        (["q_2023.jsonl", "q_2024.jsonl"], "", "q_2023, q_2024"),
    ],
)
def test_an_unclear_address_is_refused_with_the_choices(assay, hub, files, suffix, choices):
    add_named(hub, *files)
    assert refusal(assay, suffix).rstrip().endswith(choices)
    assert not hub.downloads()


def test_revisions(assay, hub):
    old = add_named(hub, "old.jsonl")
    add_named(hub, "new.jsonl")
    add_named(hub, "proposed.jsonl", branch="refs/pr/7")
    add_named(hub, "draft.jsonl", branch="team/draft")
    assert read(assay) == ["new.jsonl"]
    assert read(assay, f"@{old}") == ["old.jsonl"]
    assert read(assay, "@refs/pr/7/proposed.jsonl") == ["proposed.jsonl"]
    assert read(assay, "@team%2Fdraft") == ["draft.jsonl"]
    assert "no such revision" in refusal(assay, "@absent")
    assert "no such file" in refusal(assay, "/absent.jsonl")
    assert assay("metric", "choice", "hf://datasets/team/quiz").stdout


def test_a_branch_that_moves_midway_gives_one_commit(assay, hub):
    first = add_named(hub, *SHARDS)

    def move_branch(request, _):
        if request.method == "HEAD":
            add_named(hub, "other.jsonl")

    hub.tamper = move_branch
    assert read(assay) == SHARDS
    assert all(first in request.path for request in hub.downloads())


def test_a_loading_script_is_replaced_by_the_conversion_or_refused(assay, hub):
    commit = hub.add("dataset", "team/quiz", {"README.md": "A quiz", "quiz.py": "print()"})
    assert "no data files" in refusal(assay)
    add_named(hub, "default/test/0000.jsonl", branch="refs/convert/parquet")
    assert read(assay) == ["default/test/0000.jsonl"]
    assert read(assay, env={"HF_HUB_OFFLINE": "1"}) == ["default/test/0000.jsonl"]
    assert "no data files" in refusal(assay, f"@{commit}")
    assert not hub.downloads("quiz.py")


def test_a_partial_conversion_must_be_asked_for(assay, hub):
    hub.add("dataset", "team/quiz", {"quiz.py": "print()"})
    add_named(hub, "default/partial-test/0000.jsonl", branch="refs/convert/parquet")
    suffix = "@refs/convert/parquet/default/partial-test"
    assert ADDRESS + suffix in refusal(assay)
    assert read(assay, suffix) == ["default/partial-test/0000.jsonl"]


def test_the_cache_serves_when_the_hub_cannot(assay, hub):
    commit = add_named(hub, "q.jsonl")
    assert "HF_HUB_OFFLINE" in refusal(assay, status=1, env={"HF_HUB_OFFLINE": "True"})
    assert not hub.requests
    assert read(assay) == ["q.jsonl"]
    hub.requests.clear()
    assert read(assay, f"@{commit}") == read(assay, env={"HF_HUB_OFFLINE": "1"}) == ["q.jsonl"]
    assert not hub.requests
    hub.tamper = lambda *_: Reply(503)
    assert commit[:12] in assay("metric", "choice", ADDRESS).stderr
    hub.stop()
    assert read(assay, "/q.jsonl") == ["q.jsonl"]
    assert "cannot download from" in refusal(assay, "@other", status=1)


def test_a_gate_is_explained(assay, hub):
    add_named(hub, "q.jsonl", gated_to=TOKEN)
    for token, reason in [(None, "no token was found"), ("hf_other", "has no access")]:
        message = refusal(assay, status=1, env={"HF_TOKEN": token})
        for part in (reason, "https://huggingface.co/datasets/team/quiz", "HF_TOKEN"):
            assert part in message
        assert "hf_other" not in message
    assert read(assay, env={"HF_TOKEN": TOKEN}) == ["q.jsonl"]
    assert not any(TOKEN.encode() in p.read_bytes() for p in assay.folder.rglob("*") if p.is_file())


def test_an_unknown_repository_may_be_private(assay, hub):
    assert "if it is private" in refusal(assay)


def test_the_order_of_token_sources(assay, hub):
    add_named(hub, "q.jsonl")
    for place in (".cache/huggingface/token", "xdg/huggingface/token", "hf/token", "own"):
        (assay.folder / place).parent.mkdir(parents=True, exist_ok=True)
        (assay.folder / place).write_bytes(f"\ufeff {place}\r\n".encode())
    env = {}
    for name, value, token in [
        ("HF_TOKEN", " ", ".cache/huggingface/token"),
        ("XDG_CACHE_HOME", str(assay.folder / "xdg"), "xdg/huggingface/token"),
        ("HF_HOME", "~/hf", "hf/token"),
        ("HF_TOKEN_PATH", "own", "own"),
        ("HUGGING_FACE_HUB_TOKEN", "older", "older"),
        ("HF_TOKEN", "newer\n", "newer"),
    ]:
        env[name] = value
        read(assay, env=env)
        assert hub.requests[-1].token == token
    assert "one token" in refusal(assay, env={"HF_TOKEN": "two\nlines"})


def test_only_the_hub_gets_the_token(assay, hub):
    add_large(hub)

    def rename(request, _):
        if "/team/former/" in request.path:
            return Reply(307, headers={"Location": request.path.replace("/former/", "/quiz/")})
        return None

    hub.tamper = rename
    assay("metric", "choice", "hf://team/former", env={"HF_TOKEN": TOKEN})
    assert {(r.host, r.token) for r in hub.requests} == {("hub", TOKEN), ("cdn", None)}
    assert {r.headers["accept-encoding"] for r in hub.requests} == {"identity"}


def test_a_next_page_on_another_host_gets_no_token(assay, hub):
    add_named(hub, *SHARDS)

    def page_elsewhere(_, reply):
        if "Link" in reply.headers:
            reply.headers["Link"] = f'<{hub.cdn_url}/page?Signature=secret>; rel="next"'

    hub.tamper = page_elsewhere
    message = refusal(assay, status=1, env={"HF_TOKEN": TOKEN})
    assert (hub.requests[-1].host, hub.requests[-1].token) == ("cdn", None)
    assert "403" in message and "secret" not in message


def test_redirects_without_end_are_given_up(assay, hub):
    hub.tamper = lambda request, _: Reply(302, headers={"Location": request.path})
    assert "lead nowhere" in refusal(assay, status=1)


@pytest.mark.parametrize("suffix", ["/../other/q.jsonl", "/a//q.jsonl", "@../q.jsonl", "@", " x"])
def test_a_malformed_address_makes_no_request(assay, hub, suffix):
    assert ADDRESS in refusal(assay, suffix)
    assert not hub.requests


@pytest.mark.parametrize("path", ["../q.jsonl", "a/../../q.jsonl", "/q.jsonl"])
def test_a_listed_path_cannot_leave_the_cache(assay, hub, path):
    add_named(hub, path)
    assert "unsafe path" in refusal(assay, status=1)
    assert not hub.downloads()


def test_a_page_that_is_no_list_is_not_the_users_fault(assay, hub):
    hub.tamper = lambda *_: Reply(200, b"<html>Sign in to the network</html>")
    assert "cannot be read" in refusal(assay, status=1)


def test_passing_faults_are_retried(assay, hub):
    add_named(hub, "q.jsonl")
    faults = [Reply(429, headers={"RateLimit": '"api";r=7;t=300'}), Reply(503)]
    hub.tamper = lambda *_: faults.pop() if faults else None
    assert read(assay) == ["q.jsonl"]


def test_a_spent_rate_limit_is_waited_for_until_ctrl_c(assay, hub):
    hub.tamper = lambda *_: Reply(429, headers={"RateLimit": '"resolvers";r=0;t=55'})
    child = assay.start("metric", "choice", ADDRESS)
    assert "again in 55 s" in child.stderr.readline()
    child.send_signal(signal.SIGINT)
    assert child.wait(30) in (130, -signal.SIGINT)
    assert len(hub.requests) == 1


def test_a_retry_after_date_that_is_far_off_gets_no_early_call(assay, hub):
    tomorrow = formatdate(time.time() + 86400, usegmt=True)
    hub.tamper = lambda *_: Reply(503, headers={"Retry-After": tomorrow})
    assert "503" in refusal(assay, status=1)
    assert len(hub.requests) == 1


@pytest.mark.parametrize("honours_range", [True, False])
def test_a_broken_download_goes_on(assay, hub, honours_range):
    data = add_large(hub)

    def break_once(request, reply):
        if request.host == "cdn" and "range" not in request.headers:
            reply.cut_at = 1000
        elif request.host == "cdn" and not honours_range:
            return Reply(200, data)
        return None

    hub.tamper = break_once
    assert len(read(assay)) == 300
    assert ranges_at_cdn(hub) == [None, "bytes=1000-"]


@pytest.fixture
def stalled(assay, hub):
    """A process whose download has stalled at 1,000 bytes, and the event that cuts its line."""
    add_large(hub)
    release = threading.Event()

    def stall(request, reply):
        if request.host == "cdn" and len(ranges_at_cdn(hub)) == 1:
            reply.cut_at, reply.hold = 1000, release

    hub.tamper = stall
    child = assay.start("metric", "choice", ADDRESS)
    wait_until(lambda: any(p.stat().st_size == 1000 for p in assay.folder.rglob("*.part")))
    yield child, release
    release.set()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_download_is_resumed(assay, hub, stalled, ending):
    child, _ = stalled
    child.send_signal(ending)
    assert child.wait(30) in (130, -ending)
    assert not cached_files(assay)
    assert len(read(assay)) == 300
    assert ranges_at_cdn(hub) == [None, "bytes=1000-"]


@pytest.mark.parametrize("size", [1000, 10**6])
def test_a_damaged_part_is_started_again(assay, hub, stalled, size):
    child, _ = stalled
    child.kill()
    child.wait()
    next(assay.folder.rglob("*.part")).write_bytes(bytes(size))
    assert len(read(assay)) == 300


def test_two_processes_download_once(assay, hub, stalled):
    first, release = stalled
    second = assay.start("metric", "choice", ADDRESS)
    assert "Waiting for another assay" in second.stderr.readline()
    release.set()
    assert [len(parse_jsonl(child.communicate()[0])) for child in (first, second)] == [300, 300]
    assert ranges_at_cdn(hub) == [None, "bytes=1000-"]


@pytest.mark.parametrize("name", ["q.jsonl", "q.jsonl.gz"])
@pytest.mark.parametrize("by_name", [True, False])
def test_wrong_bytes_never_enter_the_cache(assay, hub, name, by_name):
    add_named(hub, name)

    def corrupt(_, reply):
        reply.body = reply.body.replace(b'"B"', b'"A"')

    hub.tamper = corrupt
    assert "checksum" in refusal(assay, f"/{name}" if by_name else "", status=1)
    assert not cached_files(assay)


def test_a_file_from_github_must_match_its_pinned_checksum(assay, hub):
    hub.add("dataset", "thu-coai/SafetyBench", {"test_en.json": "[]"})
    hub.tamper = lambda request, _: Reply(200, b"{}") if "/github/" in request.path else None
    command = ("run", "safetybench", "--data", "hf://thu-coai/SafetyBench@main", "--model", "local")
    assert "checksum" in assay(*command, status=1, env={"HF_TOKEN": TOKEN}).stderr
    assert {request.token for request in hub.downloads("/github/")} == {None}
    assert not list(assay.folder.glob("cache/hub/github/**/*.json"))
