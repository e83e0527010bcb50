"""Who is let in, and what browsers may do with the replies."""

import hmac
import re
from collections.abc import Collection, Iterator

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from teachbox.web.addresses import is_address
from teachbox.web.credentials import Credentials

_COOKIE_SECONDS = 400 * 86_400  # the most that browsers allow
_HOST = re.compile(
    r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+?)\.?)(?::(?P<port>\d{1,5}))?"
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' blob:; media-src blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Server": "teachbox",
}


def guard(credentials: Credentials, names: Collection[str]) -> Middleware:
    token = credentials.serving_token

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        cookie = f"teachbox-{_own_port(request, names)}"  # browsers share cookies between ports
        if _from_another_site(request):
            raise web.HTTPForbidden(text="Pages of other sites may not use this device.")
        if request.path == "/health":
            return await handler(request)
        # Read each time, so that unpairing needs no restart.
        wanted = credentials.sync_token() if request.path.startswith("/sync/") else token
        offered = (each.encode(errors="replace") for each in _offered_tokens(request, cookie))
        if not (wanted and any(hmac.compare_digest(each, wanted.encode()) for each in offered)):
            raise web.HTTPUnauthorized(
                text="This needs the token; `teachbox link` on the device gives a link with it.",
                headers={hdrs.WWW_AUTHENTICATE: "Bearer"},
            )
        response = await handler(request)
        if request.path == "/":
            response.set_cookie(
                cookie,
                token,
                max_age=_COOKIE_SECONDS,
                httponly=True,
                secure=request.secure,
                samesite="Lax",
            )
        return response

    return check


async def add_safety_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _own_port(request: web.Request, names: Collection[str]) -> str:
    """Refuses a name that its owner may have pointed here. A bare address can't be repointed."""
    if match := _HOST.fullmatch(request.headers.get(hdrs.HOST, "").lower()):
        host = match["ipv6"] or match["name"]
        if host in names or is_address(host):
            return match["port"] or "default"
    raise web.HTTPForbidden(
        text="This device does not go by that name; add it to `names` under [web] in the config."
    )


def _from_another_site(request: web.Request) -> bool:
    origin, host = request.headers.get(hdrs.ORIGIN), request.headers[hdrs.HOST].lower()
    if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
        return True
    opens_page = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
    site = request.headers.get("Sec-Fetch-Site", "none")
    return site not in ("none", "same-origin") and not opens_page


def _offered_tokens(request: web.Request, cookie: str) -> Iterator[str]:
    scheme, _, bearer = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    if scheme.lower() == "bearer":
        yield bearer.strip()
    yield request.cookies.get(cookie, "")
    yield request.query.get("token", "")
