"""The marking page as a Jupyter Server extension. The server brings the token and the guard against forged requests."""

import asyncio
import json
import logging
import signal
import time
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TypeVar
from urllib.parse import quote

from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.extension.application import ExtensionApp
from jupyter_server.serverapp import ServerApp
from tornado import ioloop, web

from oobgrader import faults
from oobgrader.errors import UsageError
from oobgrader.feedback import render
from oobgrader.gradebook.doubts import Decision
from oobgrader.keys import CellKey
from oobgrader.marking.by_hand import Choice, Unseen
from oobgrader.marking.desk import TEMPLATES, Desk, Reply
from oobgrader.text import printable

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_QUIET_SECONDS = 1  # without a request, before the feedback pages and the report are written again

_Result = TypeVar("_Result")


class _Handler(JupyterHandler):
    @property
    def desk(self) -> Desk:
        return self.settings["oobtools_desk"]

    @property
    def content_security_policy(self) -> str:
        return _POLICY

    def set_default_headers(self) -> None:
        super().set_default_headers()
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "same-origin")


class _Page(_Handler):
    @web.authenticated
    def get(self) -> None:
        if "token" in self.request.arguments:  # the cookie is set, so keep the token out of the address bar
            self.redirect("/mark/")
            return
        page = TEMPLATES.get_template("page.html")
        self.finish(page.render(name=self.desk.name, desk=self.desk.id, xsrf=self.xsrf_token.decode()))


class _Style(_Handler):
    @web.authenticated
    def get(self) -> None:
        self.set_header("Content-Type", "text/css")
        self.finish(str(render.STYLE))


class _Api(_Handler):
    def get_login_url(self) -> str:
        raise web.HTTPError(403)  # the page can't use a login form

    @web.authenticated
    async def get(self, request: str) -> None:
        def given(name: str) -> str:
            return self.get_query_argument(name, strip=False)

        desk = self.desk
        match request:
            case "overview":
                await self._reply(desk.overview)
            case "question":
                await self._reply(desk.question, CellKey.parse(given("key")))
            case "answer":
                await self._reply(desk.answer, given("student"), CellKey.parse(given("key")))
            case "notebook":
                await self._reply(desk.notebook, given("student"))
            case "submission":
                await self._reply(desk.submission, given("student"))
            case "file":
                await self._download(given("name"), desk.download, given("student"), given("name"))
            case "rubrics":
                await self._download(f"{desk.name}.yml", desk.rubric_file)
            case _:
                raise web.HTTPError(404)

    @web.authenticated
    async def put(self, request: str) -> None:
        desk, body = self.desk, self.get_json_body()
        match request, body:
            case "mark", {"student": str(student), "key": str(key), "choice": new, "seen": seen, "work": str(work)}:
                await self._reply(desk.save_mark, student, CellKey.parse(key), _choice(new), _choice(seen), work)
            case "rubric", {"key": str(key), "rubric": rubric, "seen": seen, "mayUnmark": int(may_unmark)}:
                await self._reply(desk.save_rubric, CellKey.parse(key), rubric, seen, may_unmark)
            case "accept", {
                "student": str(student),
                "work": str(work),
                "reasons": list(reasons),
                "score": int(score) | float(score),
            }:
                await self._reply(desk.accept, student, work, [str(reason) for reason in reasons], score)
            case "decide", {"key": str(key), "decision": Decision.TRUST | Decision.BY_HAND as decision}:
                await self._reply(desk.decide, CellKey.parse(key), Decision(decision))
            case "reopen", {"student": str(student)}:
                await self._reply(desk.reopen, student)
            case _:
                raise web.HTTPError(400)

    async def _reply(self, act: Callable[..., Reply], *arguments: object) -> None:
        if (reply := await self._attempt(act, *arguments)) is not None:
            self._send({**reply, "warning": self.desk.upkeep_fault})

    async def _download(self, name: str, read: Callable[..., bytes], *arguments: str) -> None:
        """Whatever a student's file holds, the browser saves it and doesn't open it."""
        if (content := await self._attempt(read, *arguments)) is not None:
            self.set_header("Content-Type", "application/octet-stream")
            self.set_header("Content-Disposition", f"attachment; filename*=UTF-8''{quote(PurePosixPath(name).name)}")
            self.finish(content)

    async def _attempt(self, act: Callable[..., _Result], *arguments: object) -> _Result | None:
        """What `act` returns, or None once the page has been told why it failed."""
        self.settings["oobtools_last_request"] = time.monotonic()
        # A tab may outlive its server, and find another assignment's at the same address.
        if self.request.headers.get("X-Desk", self.desk.id) != self.desk.id:
            self._send({"message": "The server at this address is now marking another assignment."}, 503)
            return None
        try:
            return await asyncio.to_thread(act, *arguments)
        except Unseen as error:
            self._send({"message": str(error)}, 409)
        except Exception as error:
            if (message := faults.explain(error)) is None:
                raise
            self._send({"message": message}, 400 if isinstance(error, UsageError) else 503)
        return None

    def _send(self, reply: Reply, status: int = 200) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "application/json")
        self.finish(json.dumps(reply))


def _choice(described: object) -> Choice:
    match described:
        case {"items": list(items), "typed": str(typed), "comment": str(comment)}:
            return Choice(tuple(map(str, items)), typed, printable(comment))
    raise web.HTTPError(400)


class _Server(ServerApp):
    """Only the login: no kernels, terminals or files, and no settings that could open it to the network."""

    default_services = ("auth",)  # type: ignore[assignment]

    def load_config_file(self, *arguments: object, **options: object) -> None:
        pass

    def init_signal(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):  # the terminal closed
            signal.signal(number, lambda *_: self.io_loop.add_callback(self.io_loop.stop))


class MarkingApp(ExtensionApp):
    name = "oobtools_marking"
    extension_url = "/mark/"
    load_other_extensions = False
    open_browser = False
    serverapp_class = _Server
    static_paths = [str(Path(__file__).parent / "static")]
    handlers = [("/mark/", _Page), ("/mark/cells.css", _Style), (r"/mark/api/(\w+)", _Api)]

    @classmethod
    def get_extension_package(cls) -> str:
        return __name__

    def load_config_file(self, *arguments: object, **options: object) -> None:
        pass


def _jupyter_server_extension_points() -> list[dict[str, object]]:
    return [{"module": __name__, "app": MarkingApp}]


def serve(desk: Desk, port: int | None, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve the page until Ctrl-C. Without a `port`, the first free one from 8877 is taken."""
    with TemporaryDirectory() as nothing:
        server = MarkingApp.initialize_server(
            ip="127.0.0.1",
            port=8877 if port is None else port,
            port_retries=50 if port is None else 0,
            root_dir=nothing,
            log_level=logging.ERROR,
            tornado_settings={"oobtools_desk": desk, "oobtools_last_request": 0},
        )
        settings = server.web_app.settings

        async def keep_up() -> None:
            if time.monotonic() - settings["oobtools_last_request"] > _QUIET_SECONDS:
                await asyncio.to_thread(desk.keep_up)

        server.io_loop.add_callback(ioloop.PeriodicCallback(keep_up, 500).start)
        server.io_loop.add_callback(
            lambda: announce(f"http://127.0.0.1:{server.port}/mark/?token={server.identity_provider.token}")
        )
        if open_browser:
            server.write_browser_open_files()  # so that the token is not on the browser's command line
            server.io_loop.add_callback(server.launch_browser)
        try:
            server.start_ioloop()
        finally:
            server.remove_browser_open_files()
            desk.keep_up()
