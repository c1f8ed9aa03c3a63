"""Serve a built site to this computer alone."""

from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote

from oobgrader.errors import UsageError


class Server(ThreadingHTTPServer):
    """Serves `html` under /`name`/. A browser keeps work by address, so two courses mustn't share one."""

    request_queue_size = 64  # JupyterLite asks for many files at once.

    def __init__(self, html: Path, name: str, port: int) -> None:
        self.prefix = f"/{quote(name)}/"
        try:
            super().__init__(("127.0.0.1", port), partial(_Handler, directory=str(html), prefix=self.prefix))
        except (OSError, OverflowError) as error:
            raise UsageError(f"can't serve on port {port}: {error}. Choose another with --port.") from None

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{self.prefix}"


class _Handler(SimpleHTTPRequestHandler):
    # Windows takes these from its registry, where they may be wrong, and a browser would then refuse the files.
    extensions_map = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}

    def __init__(self, *args: Any, prefix: str, **kwargs: Any) -> None:
        self.prefix = prefix
        super().__init__(*args, **kwargs)

    def send_head(self) -> Any:
        if self.path.startswith(self.prefix):
            return super().send_head()
        if self.path in ("/", self.prefix[:-1]):
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", self.prefix)
            self.end_headers()
        else:
            self.send_error(HTTPStatus.NOT_FOUND)
        return None

    def translate_path(self, path: str) -> str:
        return super().translate_path("/" + path.removeprefix(self.prefix))

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # The next build is seen at once.
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # A reader who leaves a page drops its requests.
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass
