"""The studio's addresses: its pages, their actions, uploads, downloads and the state of jobs."""

import asyncio
import secrets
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
from anfiskit.studio.view import View, part
from anfiskit.studio.workers import Outcome, Workers, notice_for
from anfiskit.studio.workspace import Workspace

_COOKIE_SECONDS = 90 * 24 * 3600
_GONE = Message("That page was about something that is no longer in the workspace.")


def build_app(port: int, for_files: Workers, for_analyses: Workers, first: File | None) -> Guard:
    """Give each browser a workspace, which opens the `first` file, and which a cookie finds."""
    routes = [
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        Route("/", _page),
        Route("/{view}", _page),
        Route("/{view}/files/{name}", _download),
        Route("/{view}/upload/{name}", _upload, methods=["POST"]),
        Route("/{view}/status", _status, methods=["POST"]),
        Route("/{view}/{action}", _act, methods=["POST"]),
    ]
    app = Starlette(routes=routes)
    app.state.cookie = f"anfiskit-{port}"  # browsers share cookies between ports
    app.state.workspaces, app.state.first_file = {}, first
    app.state.workers = for_files, for_analyses
    return Guard(app, port)


async def _page(request: Request) -> Response:
    state, kind = request.app.state, VIEWS.get(request.path_params.get("view", DataScreen.name))
    if kind is None or kind not in SCREENS:
        raise HTTPException(404)
    token = request.cookies.get(state.cookie)
    if token not in state.workspaces:
        token = secrets.token_urlsafe()
        state.workspaces[token] = Workspace(Tasks(*state.workers))
        if state.first_file:
            DataScreen(state.workspaces[token], {}).open(state.first_file)
    view = kind(state.workspaces[token], request.query_params)
    if view.is_stale:
        view.workspace.tasks.tell(_GONE)
    for item in view.shown:
        view.workspace.choose(item)
    response = HTMLResponse(view.render(menu=SCREENS))
    response.set_cookie(state.cookie, str(token), _COOKIE_SECONDS, httponly=True, samesite="lax")
    return response


def _view_of(request: Request) -> View:
    """Find the view that a page's request is from, unless it is about work that has gone."""
    state, kind = request.app.state, VIEWS.get(request.path_params["view"])
    if kind is None:
        raise HTTPException(404)
    workspace = state.workspaces.get(request.cookies.get(state.cookie))
    if workspace is None or (view := kind(workspace, request.query_params)).is_stale:
        raise HTTPException(410)
    return view


async def _act(request: Request) -> Response:
    """Keep a form's entries, call the action, and reply with all that has changed."""
    view, name, posted = _view_of(request), request.path_params["action"], await request.json()
    if (action := getattr(view, f"on_{name}", None)) is None:
        raise HTTPException(404)
    before, reply = view.form, None
    draft, is_submitted = before.draft, posted.get("submitted", False)
    before.keep(posted.get("entries", {}))
    if is_submitted:
        draft.action, draft.error, draft.notices = name, None, ()
    try:
        answer = action(posted["value"]) if posted.get("value") else action()
        reply = await answer if isawaitable(answer) else answer
    except Exception as fault:
        if is_submitted:
            draft.error = notice_for(fault)
        else:
            view.workspace.tasks.tell(Message(before.word(notice_for(fault)), is_error=True))
    if isinstance(reply, str):
        return JSONResponse({"go": reply})
    form = view.form
    if is_submitted or form.fields.keys() != before.fields.keys():
        panels = {f"{form.name}_fields": part("fields", form)}
    else:
        changed = (each for each in form.fields.values() if each != before.fields[each.keyword])
        panels = {f"{form.name}_{each.id}_field": part("field", form, each) for each in changed}
    return JSONResponse({"panels": panels | (reply or {})})


async def _status(request: Request) -> Response:
    """Tell of the jobs and the messages, after closing the one that was asked."""
    view = _view_of(request)
    tasks = view.workspace.tasks
    tasks.close((await request.json()).get("close", ""))
    go, shares = tasks.link_for(view.place), {task.id: task.share for task in tasks.pending}
    return JSONResponse({"go": go, "status": part("status", tasks), "shares": shares})


async def _upload(request: Request) -> Response:
    screen = DataScreen(_view_of(request).workspace, {})
    screen.open(File(PurePath(request.path_params["name"]).name, await request.body()))
    return JSONResponse({})


async def _download(request: Request) -> Response:
    """Make a file, and leave a message of what it lacks or why it could not be made."""
    view, name = _view_of(request), request.path_params["name"]
    if (call := {each.name: each.call for each in view.downloads()}.get(name)) is None:
        raise HTTPException(404)
    word, on_screen = view.form.word, view.result.notices if view.result else ()

    def finish(outcome: Outcome) -> Message | None:
        if outcome.error:
            return Message(f"{name} could not be written.", [word(outcome.error)], is_error=True)
        notices = [word(notice) for notice in outcome.notices if notice not in on_screen]
        return Message(f"About {name}:", notices) if notices else None

    # The folder is the server's, so that it goes even if the worker is killed.
    with TemporaryDirectory(prefix="anfiskit-", ignore_cleanup_errors=True) as folder:
        job = partial(jobs.write, call.detached(), name, folder)
        future = view.workspace.tasks.start(f"Writing {name}", job, finish).future
        await asyncio.wait([future])
    if future.cancelled() or (data := future.result().value) is None:
        raise HTTPException(409)
    headers = {"content-disposition": "attachment"}
    return Response(data, headers=headers, media_type="application/octet-stream")
