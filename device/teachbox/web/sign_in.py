"""The refusal of someone without the token. A person gets a page, which may load nothing else."""

import base64
import hashlib
from html import escape

from aiohttp import hdrs, web

_STYLE = """
html { color-scheme: light dark; font: 17px/1.5 system-ui, sans-serif }
body { max-width: 26em; margin: 12vh auto; padding: 0 20px }
code { padding: 2px 6px; border-radius: 6px; background: #8883; white-space: nowrap }
form { display: flex; gap: 8px }
input, button { min-width: 0; padding: 10px 14px; border-radius: 11px; font: inherit }
input { flex: 1; border: 1px solid #888 }
button { border: 0; background: #4a48d9; color: #fff; font-weight: 600 }
"""
_PAGE = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in to teachbox</title>
<style>{style}</style>
<h1>Sign in to teachbox</h1>
<p>{news}Open the link, or scan the QR code, that <code>{command}</code> prints on the device.</p>
<form>
<input name="token" aria-label="Token" placeholder="Or paste its token" autocomplete="off" required>
{watcher}<button>Sign in</button>
</form>
"""
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def unauthorised(request: web.Request, command: str) -> web.HTTPUnauthorized:
    """`command` is the one that prints the link."""
    headers = {str(hdrs.WWW_AUTHENTICATE): "Bearer"}
    if request.path != "/":
        text = f"This needs the token; `{command}` on the device gives a link with it."
        return web.HTTPUnauthorized(text=text, headers=headers)
    news = "That token is wrong, or has been replaced. " if "token" in request.query else ""
    name = request.query.get("watcher")
    watcher = f'<input name="watcher" type="hidden" value="{escape(name)}">' if name else ""
    return web.HTTPUnauthorized(
        text=_PAGE.format(style=_STYLE, news=news, command=command, watcher=watcher),
        content_type="text/html",
        headers=headers | {"Content-Security-Policy": _POLICY},
    )
