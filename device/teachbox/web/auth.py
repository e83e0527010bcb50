"""Who is let in, and what browsers may do with the replies."""

import hmac
import re
from collections.abc import Collection, Container, Iterator

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from teachbox.web.addresses import is_address
from teachbox.web.credentials import Credentials
from teachbox.web.origins import Origins
from teachbox.web.sign_in import unauthorised

_COOKIE_SECONDS = 400 * 86_400  # the most that browsers allow
_HOST = re.compile(
    r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+?)\.?)(?::(?P<port>\d{1,5}))?"
)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Accel-Buffering": "no",  # or nginx holds the event stream back
    "X-Content-Type-Options": "nosniff",
    "Server": "teachbox",
}


def guard(
    credentials: Credentials,
    names: Collection[str],
    origins: Origins,
    watching: Container[web.AbstractRoute],
) -> Middleware:
    """`watching` holds the routes that the watching token may use."""
    token = credentials.serving_token

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        cookie = f"teachbox-{_own_port(request, names)}"  # browsers share cookies between ports
        if (preflight := origins.preflight(request)) is not None:
            return preflight
        foreign = origins.is_foreign(request)
        offered = list(_offered_tokens(request, None if foreign else cookie))
        # The other tokens are read each time, so that ending one needs no restart.
        admitted = _holds(
            offered, credentials.sync_token() if request.path.startswith("/sync/") else token
        )
        watches = not admitted and _holds(offered, credentials.watch_token())
        embedded = watches and hdrs.ORIGIN not in request.headers  # as a dashboard's picture is
        if foreign and not (embedded or origins.is_invited(request)):
            raise web.HTTPForbidden(
                text="Pages of other sites may not use this device; see `origins` under [web]."
            )
        if request.path == "/health" or (watches and request.match_info.route in watching):
            return await handler(request)
        if watches:
            raise web.HTTPForbidden(text="This token can only watch: pictures, events and history.")
        if not admitted:
            raise unauthorised(request, credentials.link_command)
        response = await handler(request)
        if request.path == "/":
            response.set_cookie(
                cookie,
                token,
                path="",  # the browser then takes the page's own, which may be a proxy's prefix
                max_age=_COOKIE_SECONDS,
                httponly=True,
                secure=request.secure or request.headers.get(hdrs.X_FORWARDED_PROTO) == "https",
                samesite="Lax",
            )
        return response

    return check


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers.update(_HEADERS)
    if "token" not in request.query:  # else whoever embeds it has the token, not just a cookie
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"


def _own_port(request: web.Request, names: Collection[str]) -> str:
    """Refuses a name that its owner may have pointed here. A bare address can't be repointed."""
    if match := _HOST.fullmatch(request.headers.get(hdrs.HOST, "").lower()):
        host = match["ipv6"] or match["name"]
        if host in names or is_address(host):
            return match["port"] or "default"
    raise web.HTTPForbidden(
        text="This device does not go by that name; add it to `names` under [web] in the config."
    )


def _holds(offered: list[str], token: str | None) -> bool:
    texts = (each.encode(errors="replace") for each in offered)
    return token is not None and any(hmac.compare_digest(each, token.encode()) for each in texts)


def _offered_tokens(request: web.Request, cookie: str | None) -> Iterator[str]:
    scheme, _, bearer = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    if scheme.lower() == "bearer":
        yield bearer.strip()
    if cookie:
        yield request.cookies.get(cookie, "")
    yield request.query.get("token", "")
