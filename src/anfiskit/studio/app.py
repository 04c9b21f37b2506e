"""The studio's addresses: its pages, their actions, uploads, downloads and the state of jobs."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from inspect import isawaitable
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from anfiskit.studio import jobs
from anfiskit.studio.guard import Guard
from anfiskit.studio.screens import SCREENS, VIEWS
from anfiskit.studio.screens.data import DataScreen
from anfiskit.studio.script import File
from anfiskit.studio.tasks import Message, Tasks
from anfiskit.studio.view import Reply, View, part
from anfiskit.studio.workers import Outcome, Workers, notice_for
from anfiskit.studio.workspace import Workspace

_COOKIE_SECONDS = 90 * 24 * 3600
_GONE = Message("That page was about something that is no longer in the workspace.")


class Studio:
    """Gives each browser a workspace, which a cookie finds again."""

    def __init__(
        self, port: int, for_files: Workers, for_analyses: Workers, first_file: File | None
    ) -> None:
        self._port, self._workers, self._first_file = port, (for_files, for_analyses), first_file
        self._cookie = f"anfiskit-{port}"  # browsers share cookies between ports
        self._workspaces: dict[str, Workspace] = {}

    def app(self) -> Guard:
        """Build the application."""
        post = partial(Route, methods=["POST"])
        routes = [
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
            Route("/", self._page),
            Route("/{view}", self._page),
            Route("/{view}/files/{name}", self._on_view(_download)),
            post("/{view}/upload/{name}", self._on_view(_upload)),
            post("/{view}/status", self._on_view(_status)),
            post("/{view}/{action}", self._on_view(_act)),
        ]
        return Guard(Starlette(routes=routes, lifespan=self._lifespan), self._port)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        yield
        for workers in self._workers:  # after SIGTERM, nothing else gets to run
            workers.close()

    async def _page(self, request: Request) -> Response:
        kind = _view_class(request)
        if kind not in SCREENS:
            raise HTTPException(404)
        token = request.cookies.get(self._cookie, "")
        if token not in self._workspaces:
            token = secrets.token_urlsafe()
            self._workspaces[token] = Workspace(Tasks(*self._workers))
            if self._first_file:
                DataScreen(self._workspaces[token], {}).open(self._first_file)
        view = kind(self._workspaces[token], request.query_params)
        if view.is_stale:
            view.workspace.tasks.tell(_GONE)
        for item in view.shown:
            view.workspace.choose(item)
        response = HTMLResponse(view.render(menu=SCREENS))
        response.set_cookie(self._cookie, token, _COOKIE_SECONDS, httponly=True, samesite="lax")
        return response

    def _on_view(
        self, handle: Callable[[View, Request], Awaitable[Response]]
    ) -> Callable[[Request], Awaitable[Response]]:
        """Answer a page's request, unless it is about work that has gone."""

        async def endpoint(request: Request) -> Response:
            workspace = self._workspaces.get(request.cookies.get(self._cookie, ""))
            view = _view_class(request)(workspace, request.query_params) if workspace else None
            return (
                await handle(view, request) if view and not view.is_stale else Response(None, 410)
            )

        return endpoint


def _view_class(request: Request) -> type[View]:
    if (kind := VIEWS.get(request.path_params.get("view", DataScreen.name))) is None:
        raise HTTPException(404)
    return kind


async def _act(view: View, request: Request) -> Response:
    """Keep a form's entries, call the action, and reply with all that has changed."""
    name, posted = request.path_params["action"], await request.json()
    if not getattr(getattr(type(view), name, None), "is_action", False):
        raise HTTPException(404)
    before = view.form
    draft, is_submitted = before.draft, posted.get("submitted", False)
    before.keep(posted.get("entries", {}))
    if is_submitted:
        draft.action, draft.error, draft.notices = name, None, ()
    reply = Reply()
    try:
        answer = getattr(view, name)(posted.get("value", ""))
        reply = (await answer if isawaitable(answer) else answer) or reply
    except Exception as fault:
        if is_submitted:
            draft.error = notice_for(fault)
        else:
            view.workspace.tasks.tell(Message(before.word(notice_for(fault)), is_error=True))
    form = view.form
    panels = {
        f"{form.name}_{field.id}_field": part("field", form, field)
        for keyword, field in form.fields.items()
        if field != before.fields.get(keyword)
    }
    if is_submitted:
        panels = {f"{form.name}_fields": part("fields", form)}
    return JSONResponse({"panels": panels | dict(reply.panels), "go": reply.go})


async def _status(view: View, request: Request) -> Response:
    """Tell of the jobs and the messages, after closing the one that was asked."""
    tasks = view.workspace.tasks
    tasks.close((await request.json()).get("close", ""))
    go, shares = tasks.link_for(view.place), {task.id: task.share for task in tasks.pending}
    return JSONResponse({"go": go, "status": part("status", tasks), "shares": shares})


async def _upload(view: View, request: Request) -> Response:
    name = PurePath(request.path_params["name"]).name
    DataScreen(view.workspace, {}).open(File(name, await request.body()))
    return JSONResponse({})


async def _download(view: View, request: Request) -> Response:
    """Make a file, and leave a message of what it lacks or why it could not be made."""
    name, word = request.path_params["name"], view.form.word
    if (download := next((each for each in view.downloads() if each.name == name), None)) is None:
        raise HTTPException(404)

    def finish(outcome: Outcome) -> Message | None:
        if outcome.error:
            return Message(f"{name} could not be written.", [word(outcome.error)], is_error=True)
        notices = list(map(word, outcome.notices))
        return Message(f"About {name}:", notices) if notices else None

    # The folder is the server's, so that it goes even if the worker is killed.
    with TemporaryDirectory(prefix="anfiskit-", ignore_cleanup_errors=True) as folder:
        job = partial(jobs.write, download, folder)
        future = view.workspace.tasks.start(f"Writing {name}", job, finish).future
        await asyncio.wait([future])
    if future.cancelled() or (data := future.result().value) is None:
        raise HTTPException(409)
    headers = {"content-disposition": "attachment"}
    return Response(data, headers=headers, media_type="application/octet-stream")
