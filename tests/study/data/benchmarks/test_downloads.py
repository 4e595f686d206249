import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from study.core.errors import UserError
from study.data.benchmarks.downloads import download, fetch

CONTENT = b"id,text\n1,hello\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def url(tmp_path, write, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    write(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/posts.csv"
        server.shutdown()


def test_a_file_is_downloaded_once_and_again_if_damaged(url, tmp_path):
    path = download(url, SHA256, tmp_path / "cache", "set/posts.csv")
    path.write_text("damaged")
    assert download(url, SHA256, tmp_path / "cache", "set/posts.csv").read_bytes() == CONTENT
    (tmp_path / "posts.csv").unlink()
    assert download(url, SHA256, tmp_path / "cache", "set/posts.csv") == tmp_path / "cache/set/posts.csv"


@pytest.mark.parametrize(
    ("ending", "sha256", "message"), [(".gone", SHA256, "could not be downloaded"), ("", "0" * 64, "SHA-256")]
)
def test_a_failed_download_leaves_nothing_and_gives_the_fix(url, tmp_path, ending, sha256, message):
    with pytest.raises(UserError, match=f"(?s){message}.*STUDY_DATA_DIR"):
        download(url + ending, sha256, tmp_path / "cache", "posts.csv")
    assert not list((tmp_path / "cache").iterdir())


def test_a_local_copy_is_checked_too(tmp_path, write, monkeypatch):
    monkeypatch.setenv("STUDY_DATA_DIR", str(tmp_path))
    with pytest.raises(UserError, match=r"(?s)labels-levela\.csv can't be read.*unset STUDY_DATA_DIR"):
        fetch("olid/labels-levela.csv")
    (tmp_path / "olid").mkdir()
    write("1,OFF\n", "olid/labels-levela.csv")
    with pytest.raises(UserError, match="is not the published file"):
        fetch("olid/labels-levela.csv")
