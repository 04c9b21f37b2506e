"""Keep other web sites away from the studio, and the studio away from the network."""

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

HOST = "127.0.0.1"
MAX_FILE_BYTES = 200 * 2**20
TOO_LARGE = (
    f"The studio takes files of up to {MAX_FILE_BYTES // 2**20} MB. "
    "Use the command line for a larger one."
)
RESPONSE_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",  # rows stay off the disk, and Back shows the present state
}


class Guard:
    """Refuses a request that is for another host, from another origin, or too large.

    Listening on loopback is not enough: any page in the user's browser can send requests there,
    and can read the answers if its own name is made to resolve to loopback.
    """

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request, as an ASGI application."""
        app = self._refusal(Headers(scope=scope)) or self._app
        await app(scope, receive, send)

    def _refusal(self, headers: Headers) -> PlainTextResponse | None:
        host = headers.get("host")
        is_foreign = headers.get("origin") not in (None, f"http://{host}") or (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")  # an image has no Origin
            and headers.get("sec-fetch-dest") != "document"
        )
        if host not in self._hosts or is_foreign:
            return PlainTextResponse(f"Open the studio at http://{self._hosts[0]}", 403)
        # The server reads no more than the stated length, so this limit precedes all storing.
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > MAX_FILE_BYTES:
            return PlainTextResponse(TOO_LARGE, 413)
        return None
