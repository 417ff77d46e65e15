"""What our HTTP servers share: where they listen, and whom they let in."""

import errno
import hmac
import ipaddress
import socket
import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import quote, urlsplit

from aiohttp import web

from judgelake.errors import InputError
from judgelake.system.background import background_loop
from judgelake.system.hashing import digest

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src-attr 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def guard(token: str | None, is_private: bool, not_json: type[web.HTTPClientError] = web.HTTPForbidden) -> Any:
    """A browser sends JSON to another site only with that site's leave, which ours never give."""
    pass_name, secret = f"judgelake-{digest(token)[:8]}", digest("cookie", token)

    def is_token(given: str | None) -> bool:
        return token is not None and hmac.compare_digest(digest("cookie", _plain(given)), secret)

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        has_link = is_token(request.query.get("token"))
        has_bearer = is_token(request.headers.get("Authorization", "").partition(" ")[2])
        has_pass = hmac.compare_digest(digest(_plain(request.cookies.get(pass_name))), digest(secret))
        if token and not (has_link or has_bearer or has_pass):
            raise web.HTTPForbidden(text="This needs a secret. Use the whole address that you were given.")
        # Another site can point a name of its own at this machine.
        if not token and is_private and not is_loopback(request.url.host or ""):
            raise web.HTTPForbidden(text="Under another name than localhost, this needs to be served with a token.")
        if request.method == "POST" and _is_from_elsewhere(request):
            raise web.HTTPForbidden(text="Another site's page cannot send anything here.")
        if request.method == "POST" and request.content_type != "application/json":
            raise not_json(text='Send JSON, with the header "Content-Type: application/json".')
        response = await handler(request)
        response.headers.update(_HEADERS)
        if has_link:
            response.set_cookie(pass_name, secret, httponly=True, samesite="Lax")
        return response

    return guarded


def _plain(text: str | None) -> str:
    return (text or "").encode(errors="replace").decode()


def _is_from_elsewhere(request: web.Request) -> bool:
    """The browser's own word goes first, since a proxy may have changed Host."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    return "Origin" in request.headers and urlsplit(request.headers["Origin"]).netloc != request.host


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def listening(host: str, port: int | None, first_port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in range(first_port, first_port + 100) if port is None else [port]:
        try:
            return socket.create_server((host, number), family=family, backlog=1024)
        except (OSError, OverflowError) as error:
            problem = error
            if getattr(error, "errno", None) != errno.EADDRINUSE:
                break
    raise InputError(f"cannot serve on {host}, port {number}: {problem}. Give another --host or --port.")


def address(host: str, port: int, token: str | None) -> str:
    """One that another machine can open, where the server listens on all of this one's."""
    name = socket.gethostname() if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}" + (f"/?token={quote(token)}" if token else "")


def run_until_interrupted(app: web.Application, listener: socket.socket) -> None:
    """On a thread of its own, so that this also works inside a running event loop."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)

    async def start() -> None:
        await runner.setup()
        await web.SockSite(runner, listener, backlog=1024).start()

    with background_loop() as background:
        try:
            background.wait_for(start())
            while True:
                time.sleep(0.2)
        finally:
            background.wait_for(runner.cleanup())
