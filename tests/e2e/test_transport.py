"""TLS, HTTP/2, proxies and compression, on servers that the tests start on loopback."""

import contextlib
import gzip
import json
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from calls import call_mock, call_model
from harness import free_port, is_listening, wait_until
from mock_api import MockApi, Response, chat_reply

TOOLS = Path(sys.executable).parent


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    """A folder with a private authority, and a certificate from it for 127.0.0.1."""
    folder = tmp_path_factory.mktemp("pki")
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for command in (
        f"{request} -subj /CN=authority -keyout ca.key -out ca.pem",
        f"{request} -subj /CN=server -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(
            [TOOLS / "openssl", *command.split()], cwd=folder, check=True, capture_output=True
        )
    return folder


@pytest.fixture
def secure_api(pki):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pki / "server.pem", pki / "server.key")
    with MockApi(lambda _: "A", tls=context) as api:
        yield api


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_a_private_authority(assay, pki, secure_api, variable):
    env = {variable: str(pki / "ca.pem")}
    result = call_model(assay, "openai/m", range(40), base_url=secure_api.url, env=env)
    assert result.statuses == ["answered"] * 40


def test_an_unknown_authority_gets_nothing(assay, secure_api):
    result = call_model(assay, "openai/m", base_url=secure_api.url, status=1, max_retries=0)
    assert "SSL_CERT_FILE" in result.stderr and not secure_api.requests


def test_http_2_carries_many_calls_on_one_connection(assay, pki):
    together = threading.Barrier(50, timeout=60)

    def handler(_):
        together.wait()
        return "A"

    port = free_port()
    log = assay.folder / "access.log"
    with MockApi(handler) as api:
        front = [
            TOOLS / "nghttpx",
            "--conf=/dev/null",
            "--single-process",
            f"--frontend=127.0.0.1,{port}",
            f"--backend=127.0.0.1,{api.port}",
            "--backend-connections-per-host=100",
            f"--accesslog-file={log}",
            "--accesslog-format=$alpn $remote_port",
            pki / "server.key",
            pki / "server.pem",
        ]
        assay.children.append(subprocess.Popen(front, stderr=subprocess.DEVNULL))
        wait_until(lambda: is_listening(port))
        result = call_model(
            assay,
            "openai/m",
            range(100),
            base_url=f"https://127.0.0.1:{port}/v1",
            connections=50,
            stream="on",
            env={"SSL_CERT_FILE": str(pki / "ca.pem")},
        )
    assert result.statuses == ["answered"] * 100
    (connection,) = set(log.read_text().splitlines())
    assert connection.startswith("h2 ")


@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "ALL_PROXY"])
def test_a_proxy_and_its_exceptions(assay, variable):
    with MockApi(lambda _: "proxy") as proxy:
        env = {variable: proxy.origin}
        assert call_mock(assay, lambda _: "direct", env=env).reply["text"] == "proxy"
        env["NO_PROXY"] = "127.0.0.1"
        assert call_mock(assay, lambda _: "direct", env=env).reply["text"] == "direct"
    assert proxy.requests[0].path.startswith("http://127.0.0.1:")


class Tunnel(socketserver.BaseRequestHandler):
    def handle(self):
        self.server.heads.append(self.request.recv(4096))
        with contextlib.suppress(OSError), socket.create_connection(self.server.target) as far:
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.request, self.request: far}
            while data := (near := select.select(other, [], [])[0][0]).recv(65536):
                other[near].sendall(data)


def test_a_tunnelling_proxy_never_sees_the_key(assay, pki, secure_api):
    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.heads, proxy.target = [], ("127.0.0.1", secure_api.port)
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        env = {
            "HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_address[1]}",
            "SSL_CERT_FILE": str(pki / "ca.pem"),
            "OPENAI_API_KEY": "sk-secret",
        }
        assert call_model(assay, "openai/m", base_url=secure_api.url, env=env).reply["text"] == "A"
    (head,) = proxy.heads
    assert head.startswith(b"CONNECT ") and b"sk-secret" not in head


def test_a_compressed_reply(assay):
    packed = gzip.compress(json.dumps(chat_reply("A")).encode())
    response = Response(200, packed, {"Content-Encoding": "gzip"})
    assert call_mock(assay, lambda _: response).reply["text"] == "A"
