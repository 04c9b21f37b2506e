"""Keep other web sites away from the studio, and the studio away from the network."""

import re
from base64 import b64encode
from hashlib import sha256

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

HOST = "127.0.0.1"
MAX_FILE_BYTES = 200 * 2**20
TOO_LARGE = (
    f"The studio takes files of up to {MAX_FILE_BYTES // 2**20} MB. "
    "Use the command line for a larger one."
)


class Guard:
    """Refuses a request that is for another host, from another origin, or too large.

    Listening on loopback is not enough: any page in the user's browser can send requests there,
    and can read the answers if its own name is made to resolve to loopback. Of inline
    scripts, the browser is told to run only those that `page` has.
    """

    def __init__(self, app: ASGIApp, port: int, page: str) -> None:
        self._app = app
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
        sockets = " ".join(f"ws://{host}" for host in self._hosts)
        scripts = " ".join(map(_fingerprint, re.findall("<script>(.*?)</script>", page, re.DOTALL)))
        policy = (
            f"default-src 'self'; script-src 'self' {scripts}; connect-src 'self' {sockets}; "
            "style-src 'self' 'unsafe-inline'; img-src 'self' data:; base-uri 'none'; "
            "form-action 'none'; frame-ancestors 'none'"
        )
        self._headers = [
            (b"content-security-policy", policy.encode("ascii")),
            (b"cross-origin-resource-policy", b"same-origin"),
            (b"x-content-type-options", b"nosniff"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request, as an ASGI application."""

        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *self._headers]}
            await send(message)

        app = self._app
        if scope["type"] != "lifespan" and (refusal := self._refusal(Headers(scope=scope))):
            app = refusal if scope["type"] == "http" else WebSocketClose()
        await app(scope, receive, send_with_policy)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin") not in (None, f"http://{host}"):
            return PlainTextResponse(f"Open the studio at http://{self._hosts[0]}", 403)
        # The server reads no more than the stated length, so this limit precedes all storing.
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_FILE_BYTES:
            return PlainTextResponse(TOO_LARGE, 413)
        return None


def _fingerprint(script: str) -> str:
    digest = sha256(script.encode("utf-8")).digest()
    return f"'sha256-{b64encode(digest).decode('ascii')}'"
