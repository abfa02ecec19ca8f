import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from headpose_ros.cli.main import main
from headpose_ros.detectors.load import PATH_VARIABLE, cached_yunet, load_detector


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.delenv(PATH_VARIABLE, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/moved":
            self.send_response(302)
            self.send_header("Location", "/yunet.onnx")
            self.end_headers()
        elif self.path != "/hang-up":
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, yunet):
    (tmp_path / "yunet.onnx").write_bytes(yunet.read_bytes())
    (tmp_path / "cut.onnx").write_bytes(yunet.read_bytes()[:-1])
    (tmp_path / "login.html").write_text("<html>Sign in to use this network</html>")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(tmp_path))) as server:
        server.requests, server.address = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fetch(source):
    return main(["fetch-detector", "--from", str(source)])


def test_it_downloads_once_and_the_detector_is_then_used(server, capsys):
    assert fetch(f"{server.address}/moved") == fetch(f"{server.address}/moved") == 0
    assert server.requests == ["/moved", "/yunet.onnx"]
    assert str(cached_yunet()) in capsys.readouterr().out
    assert load_detector().name == "yunet"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("cut.onnx", "SHA-256"), ("login.html", "SHA-256"), ("absent", "404"), ("hang-up", "--from")],
)
def test_a_bad_answer_is_named_and_not_kept(server, capsys, name, cause):
    assert fetch(f"{server.address}/{name}") == 1
    assert cause in capsys.readouterr().err
    assert not cached_yunet().exists()


def test_a_file_replaces_a_damaged_copy(yunet):
    cached_yunet().parent.mkdir(parents=True)
    cached_yunet().write_bytes(b"damaged")
    assert fetch(yunet) == 0
    assert cached_yunet().read_bytes() == yunet.read_bytes()


def test_a_missing_file_is_named(tmp_path, capsys):
    assert fetch(tmp_path / "absent.onnx") == 1
    assert "absent.onnx" in capsys.readouterr().err
