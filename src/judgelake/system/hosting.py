"""What our HTTP servers share: where they listen, and whom they let in."""

import errno
import hmac
import ipaddress
import os
import socket
import time
from collections.abc import Awaitable, Callable, Collection
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web

from judgelake.errors import InputError
from judgelake.system.background import background_loop
from judgelake.system.hashing import digest

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src-attr 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
TOKEN_VARIABLE = "JUDGELAKE_TOKEN"
_ASK_FOR_IT = """<!doctype html><meta name="viewport" content="width=device-width"><title>judgelake</title>
<form><label>This page needs a secret. Enter the one that you were given: <input type="password" name="token"></label>
<button>Open</button></form>"""
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def guard(
    token: str | None,
    is_private: bool,
    not_json: type[web.HTTPClientError] = web.HTTPForbidden,
    open_paths: Collection[str] = (),
) -> Any:
    """A browser sends JSON to another site only with that site's leave, which ours never give."""
    pass_name, secret = f"judgelake-{digest(token)[:8]}", digest("cookie", token)

    def is_token(given: str | None) -> bool:
        return token is not None and hmac.compare_digest(digest("cookie", _plain(given)), secret)

    @web.middleware
    async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
        has_link = is_token(request.query.get("token") or request.match_info.get("token"))
        has_bearer = is_token(request.headers.get("Authorization", "").partition(" ")[2])
        has_pass = hmac.compare_digest(digest(_plain(request.cookies.get(pass_name))), digest(secret))
        if token and not (has_link or has_bearer or has_pass or request.path in open_paths):
            if "text/html" in request.headers.get("Accept", ""):
                raise web.HTTPForbidden(text=_ASK_FOR_IT, content_type="text/html")
            raise web.HTTPForbidden(text=f"This needs a secret. Put the server's token in {TOKEN_VARIABLE}.")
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


def token_for(host: str, given: str | None, risk: str) -> str | None:
    """The secret that a server asks for. Only on loopback may it have none. `risk` is what a stranger could do."""
    token = given or os.environ.get(TOKEN_VARIABLE) or None
    if not token and not is_loopback(host):
        raise InputError(f"anyone who can reach {host} could {risk}. Add --token, to need a secret.")
    return token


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


def address(host: str, port: int) -> str:
    """One that another machine can open, where the server listens on all of this one's."""
    if host in ("", "0.0.0.0", "::"):
        host = socket.gethostname()
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"


def run_until_interrupted(app: web.Application, listener: socket.socket, ends_with_client: bool = False) -> None:
    """Serve on a thread of its own, so that this also works inside a running event loop.

    With `ends_with_client`, work on a request is cancelled when its client disconnects.
    """
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=2, handler_cancellation=ends_with_client)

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
