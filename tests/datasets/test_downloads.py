"""Downloads, from a server on the loopback interface. The catalogue holds no other address."""

import bz2
import hashlib
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pacnb import datasets
from pacnb.datasets import DataUnavailableError, catalog

TRAIN, TEST = b"0 1:0.5\n1 2:0.25\n", b"1 3:1\n"
WRONG = bz2.compress(TRAIN.replace(b"0.5", b"0.6"))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested.append(self.path)
        body = self.server.bodies.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture
def point_at(shrink, monkeypatch):
    """Leave one data set in the catalogue, served from a port of this computer."""
    small = shrink("mnist", [2, 1], (1, 2), form=1)

    def point_at(port, mirrors=()):
        train, test = small.forms[0]
        root, digest = f"http://127.0.0.1:{port}", hashlib.sha256(TRAIN).hexdigest()
        mirrors = tuple(root + path for path in mirrors)
        form = (
            replace(train, url=f"{root}/train.bz2", sha256=digest, mirrors=mirrors),
            replace(test, url=f"{root}/test.bz2"),
        )
        monkeypatch.setattr(catalog, "DATASETS", (replace(small, forms=(form,)),))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("PACNB_OFFLINE", raising=False)
        return root

    return point_at


@pytest.fixture
def server(point_at):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = {"/train.bz2": bz2.compress(TRAIN), "/test.bz2": bz2.compress(TEST)}
        server.requested, server.cut, server.root = [], None, point_at(server.server_port)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def kept(cache):
    return sorted(path.name for path in cache.rglob("*") if path != cache / "mnist")


def assert_refused(root, cache, why, **options):
    with pytest.raises(DataUnavailableError, match=why) as caught:
        datasets.load("mnist", **options)
    assert f"save {root}/train.bz2 as {cache / 'mnist' / 'mnist.scale.bz2'}" in str(caught.value)
    assert kept(cache) == []


def test_a_download_shows_progress_and_happens_once(server, cache, capsys):
    for _ in range(2):
        X, y = datasets.load("mnist")
        assert (X.sum(), sorted(y)) == (1.75, [0, 1, 1])
    assert server.requested == ["/train.bz2", "/test.bz2"]
    assert kept(cache) == ["mnist.scale.bz2", "mnist.scale.t.bz2"]
    assert "100%" in capsys.readouterr().err


def test_a_cut_transfer(server, cache):
    server.cut = 20
    assert_refused(server.root, cache, "IncompleteRead|ended before")


def test_bytes_with_another_hash(server, cache):
    server.bodies["/train.bz2"] = WRONG
    assert_refused(server.root, cache, "its SHA-256 is")


def test_a_login_page_in_place_of_the_file(server, cache):
    server.bodies["/train.bz2"] = b"<html>Please sign in</html>"
    assert_refused(server.root, cache, "Invalid data stream")


def test_wrong_classes_in_a_file_without_a_hash(server, cache):
    server.bodies["/test.bz2"] = bz2.compress(b"7 3:1\n")
    assert_refused(server.root, cache, "the classes have")


def test_a_404(server, cache):
    server.bodies.clear()
    assert_refused(server.root, cache, "404")


def test_no_network(point_at, cache):
    with socket.socket() as deaf:  # bound, so that it is ours, but not listening
        deaf.bind(("127.0.0.1", 0))
        assert_refused(point_at(deaf.getsockname()[1]), cache, "Max retries exceeded")


@pytest.mark.parametrize("first", [None, WRONG, b"<html>"], ids=["404", "wrong hash", "no archive"])
def test_mirrors_are_tried_in_turn_until_one_has_the_file(server, point_at, cache, first):
    point_at(server.server_port, ["/absent.bz2", "/right.bz2", "/spare.bz2"])
    server.bodies |= {"/train.bz2": first, "/right.bz2": bz2.compress(TRAIN)}
    assert datasets.load("mnist")[0].sum() == 1.75
    assert server.requested == ["/train.bz2", "/absent.bz2", "/right.bz2", "/test.bz2"]
    assert kept(cache) == ["mnist.scale.bz2", "mnist.scale.t.bz2"]


def test_a_mirror_is_held_to_the_same_hash(server, point_at, cache):
    point_at(server.server_port, ["/wrong.bz2"])
    server.bodies = {"/wrong.bz2": WRONG}
    assert_refused(server.root, cache, "its SHA-256 is")
    assert server.requested == ["/train.bz2", "/wrong.bz2"]


def test_each_file_of_mnist_has_a_hash_and_a_second_address():
    for file in catalog.IMAGES["mnist"].forms[0]:
        name = file.path.removeprefix("mnist/")
        assert all(url.endswith(f"/mnist/{name}.gz") for url in (file.url, *file.mirrors))
        assert file.sha256 and file.mirrors and file.url not in file.mirrors


def test_a_second_try_fetches_only_what_is_missing(server, cache):
    body = server.bodies.pop("/test.bz2")
    with pytest.raises(DataUnavailableError, match=r"cannot get mnist\.scale\.t\.bz2 for MNIST"):
        datasets.load("mnist")
    server.bodies["/test.bz2"] = body
    assert len(datasets.load("mnist")[1]) == 3
    assert server.requested == ["/train.bz2", "/test.bz2", "/test.bz2"]


def test_downloads_can_be_forbidden(server, cache, monkeypatch):
    assert_refused(server.root, cache, "downloads are off", download=False)
    monkeypatch.setenv("PACNB_OFFLINE", "1")
    assert_refused(server.root, cache, "downloads are off")
    assert server.requested == []


def test_following_the_message_by_hand_works(server, cache):
    (cache / "mnist").mkdir(parents=True)
    (cache / "mnist/mnist.scale.bz2").write_bytes(bz2.compress(TRAIN))
    (cache / "mnist/mnist.scale.t.bz2").write_bytes(bz2.compress(TEST))
    assert len(datasets.load("mnist", download=False)[1]) == 3


def test_every_data_set_has_a_form_that_can_be_downloaded():
    for dataset in catalog.DATASETS:
        assert any(all(file.url for file in form) for form in dataset.forms), dataset.name
