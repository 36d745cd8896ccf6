"""A Hugging Face Hub and GitHub's raw files on loopback, with a CDN on a second port.

with MockHub() as hub:
    hub.add("dataset", "owner/name", {"test.jsonl": "..."}, commit="ab" * 20)
    assay("run", ..., "--data", "hf://owner/name", env=hub.env)
"""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

LARGE_ENDINGS = (".parquet", ".safetensors", ".gguf", ".gz", ".zst", ".xlsx")
SIGNATURE = "?Signature=a%2Fb%7e~&Expires=1"
TREE = re.compile(r"/api/(dataset|model)s/([^/]+/[^/]+)/tree/([^/]+)")
RESOLVE = re.compile(r"/(datasets/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)")


@dataclass
class Request:
    host: str  # "hub" or "cdn"
    method: str
    path: str  # as sent, with the query
    headers: dict  # names in lower case

    @property
    def token(self):
        return self.headers.get("authorization", "").removeprefix("Bearer ") or None


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    cut_at: int | None = None  # the connection ends after this many bytes
    hold: threading.Event | None = None  # with cut_at: it first stalls until this is set


@dataclass
class Repository:
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)
    gated_to: str | None = None


def as_bytes(files):
    return {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}


def blob_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def tree_entry(name, data):
    entry = {"type": "file", "path": name, "size": len(data), "oid": blob_id(data)}
    if name.endswith(LARGE_ENDINGS):
        lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data)}
        return entry | {"oid": blob_id(b"pointer"), "lfs": lfs}
    return entry


def refusal(status, code):
    return Reply(status, code.encode(), {"X-Error-Code": code, "X-Error-Message": code})


def content(request, data, headers):
    if asked := re.fullmatch(r"bytes=(\d+)-", request.headers.get("range", "")):
        start = int(asked[1])
        if start >= len(data):
            return Reply(416)
        span = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"}
        return Reply(206, data[start:], headers | span)
    return Reply(200, data, headers)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        hub = self.server.hub
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.server.role, self.command, self.path, headers)
        hub.requests.append(request)
        reply = hub.answer(request)
        reply = hub.tamper(request, reply) or reply
        try:
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(reply.body[: reply.cut_at])
        except ConnectionError:
            self.close_connection = True
        if reply.cut_at is not None:
            self.close_connection = True
            if reply.hold:
                reply.hold.wait(60)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


class MockHub:
    """`tamper(request, reply)` may be replaced, to change a reply or return another."""

    def __init__(self, page_size=50):
        self.page_size = page_size
        self.requests = []
        self.tamper = lambda request, reply: None
        self.repositories = {}
        self.plain_files = {}
        self.servers = [self.serve("hub"), self.serve("cdn")]
        self.url, self.cdn_url = (f"http://127.0.0.1:{s.server_port}" for s in self.servers)
        self.env = {
            "HF_ENDPOINT": self.url + "/",
            "ASSAY_GITHUB_ENDPOINT": self.url + "/github",
            "HF_HUB_OFFLINE": None,
        }

    def serve(self, role):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, server.role = self, role
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        return server

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        while self.servers:
            server = self.servers.pop()
            server.shutdown()
            server.server_close()

    def add(self, kind, repo, files, commit=None, branch="main", gated_to=None):
        """Commits files (text or bytes) to a "dataset" or a "model", and returns the commit.

        With `gated_to`, only that token may download.
        """
        files = as_bytes(files)
        commit = commit or blob_id(repr([(n, blob_id(d)) for n, d in files.items()]).encode())
        repository = self.repositories.setdefault((kind.removesuffix("s"), repo), Repository())
        repository.commits[commit] = files
        repository.refs[branch] = commit
        repository.gated_to = gated_to
        return commit

    def add_github(self, repo, commit, files):
        for name, data in as_bytes(files).items():
            self.plain_files[f"/github/{repo}/{commit}/{name}"] = data

    def downloads(self, name=""):
        """The GET requests for files, at the Hub or GitHub, whose path holds `name`."""
        return [
            r
            for r in self.requests
            if (r.host, r.method) == ("hub", "GET") and name in r.path and not TREE.match(r.path)
        ]

    def answer(self, request):
        path = urlsplit(request.path).path
        if request.host == "cdn" and not request.path.endswith(SIGNATURE):
            return Reply(403, b"bad signature")
        if (data := self.plain_files.get(unquote(path))) is not None:
            return content(request, data, {"ETag": '"' + "0" * 64 + '"'})
        if found := TREE.fullmatch(path):
            kind, repo, revision, name = *found.groups(), None
        elif (found := RESOLVE.fullmatch(path)) and request.host == "hub":
            kind, repo, revision, name = "dataset" if found[1] else "model", *found.groups()[1:]
        else:
            return Reply(404, b"404: Not Found")
        if not (repository := self.repositories.get((kind, repo))):
            return refusal(404 if request.token else 401, "RepoNotFound")
        commit = repository.refs.get(unquote(revision), revision)
        if commit not in repository.commits:
            return refusal(404, "RevisionNotFound")
        if name is None:
            return self.page(request, repository.commits[commit])
        if repository.gated_to not in (None, request.token):
            return refusal(403 if request.token else 401, "GatedRepo")
        return self.file(request, commit, unquote(name), repository.commits[commit])

    def page(self, request, files):
        url = urlsplit(request.path)
        folders = sorted({name.rpartition("/")[0] for name in files} - {""})
        entries = [{"type": "directory", "path": folder, "size": 0} for folder in folders]
        entries += [tree_entry(name, data) for name, data in sorted(files.items())]
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        end = start + self.page_size
        link = f'<{self.url}{url.path}?recursive=true&cursor={end}>; rel="next"'
        headers = {"Link": link} if end < len(entries) else {}
        return Reply(200, json.dumps(entries[start:end]).encode(), headers)

    def file(self, request, commit, name, files):
        if (data := files.get(name)) is None:
            return refusal(404, "EntryNotFound")
        headers = {"X-Repo-Commit": commit}
        if not name.endswith(LARGE_ENDINGS):
            return content(request, data, headers | {"ETag": f'W/"{blob_id(data)}"'})
        digest = hashlib.sha256(data).hexdigest()
        self.plain_files[f"/blobs/{digest}"] = data
        linked = {"X-Linked-Etag": f'"{digest}"', "X-Linked-Size": len(data)}
        location = {"Location": f"{self.cdn_url}/blobs/{digest}{SIGNATURE}"}
        return Reply(302, b"Found", headers | linked | location)
