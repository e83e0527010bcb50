"""Which other sites' pages may use the device, and the headers that tell their browsers so."""

from aiohttp import hdrs, web

from teachbox.web.settings import WebSettings, origin_of

_PREFLIGHT = {
    hdrs.ACCESS_CONTROL_ALLOW_METHODS: "GET, POST, PUT, PATCH, DELETE",
    hdrs.ACCESS_CONTROL_ALLOW_HEADERS: "Authorization, Content-Type",
    hdrs.ACCESS_CONTROL_MAX_AGE: "600",
    "Access-Control-Allow-Private-Network": "true",
}


class Origins:
    def __init__(self, settings: WebSettings) -> None:
        self._invited = set(map(origin_of, settings.origins))
        self._public = origin_of(settings.url) if settings.url else None

    def is_invited(self, request: web.Request) -> bool:
        return request.headers.get(hdrs.ORIGIN, "").lower() in self._invited

    def is_foreign(self, request: web.Request) -> bool:
        """Whether a page that is not the device's own has made the request."""
        origin, host = request.headers.get(hdrs.ORIGIN), request.headers[hdrs.HOST].lower()
        if origin is not None and origin.lower() not in (
            f"http://{host}",
            f"https://{host}",
            self._public,
        ):
            return True
        opens_page = request.path == "/" and request.headers.get("Sec-Fetch-Dest") == "document"
        site = request.headers.get("Sec-Fetch-Site", "none")
        return site not in ("none", "same-origin") and not opens_page

    def preflight(self, request: web.Request) -> web.Response | None:
        if request.method == hdrs.METH_OPTIONS and self.is_invited(request):
            return web.Response(status=204, headers=_PREFLIGHT)
        return None

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        if self.is_invited(request):
            response.headers[hdrs.ACCESS_CONTROL_ALLOW_ORIGIN] = request.headers[hdrs.ORIGIN]
            response.headers[hdrs.ACCESS_CONTROL_EXPOSE_HEADERS] = "Frame"
