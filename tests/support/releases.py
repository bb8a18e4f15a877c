"""A stand-in for GitHub's releases, on loopback."""

import hashlib
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rangescope.models.registry import catalogue


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        content = self.server.files[self.path]
        fault = self.server.fault if self.path.endswith(".onnx") else None
        self.server.asked.append(self.path)
        self.send_response(404 if fault == "missing" else 200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        try:
            self.wfile.write(content[: len(content) // 2])
            self.server.may_finish.wait()
            if fault != "cut":
                self.wfile.write(content[len(content) // 2 :][:: -1 if fault == "corrupt" else 1])
        except ConnectionError:  # the client gave up, as it may
            pass

    def log_message(self, *_):
        pass


@contextmanager
def serving(export, monkeypatch):
    """The recommended release becomes this export, with its own hashes. Set the server's `fault` to spoil it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files = {"/model.onnx": export.read_bytes(), "/labels.txt": export.with_name("labels.txt").read_bytes()}
        server.fault = None
        server.asked = []
        server.may_finish = threading.Event()
        server.may_finish.set()
        model, labels = (
            catalogue.Asset(
                f"http://127.0.0.1:{server.server_port}{name}", len(content), hashlib.sha256(content).hexdigest()
            )
            for name, content in server.files.items()
        )
        server.release = replace(catalogue.RELEASES[catalogue.RECOMMENDED], model=model, labels=labels)
        monkeypatch.setattr(catalogue, "RELEASES", {catalogue.RECOMMENDED: server.release})
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.may_finish.set()
            server.shutdown()
