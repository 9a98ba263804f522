"""Keeps other web sites, and other machines without the token, away from the keyers' page."""

import ipaddress
import secrets
from urllib.parse import urlsplit

import flask
from werkzeug import Response

COOKIE = "census_token"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def guard(app: flask.Flask, token: str | None) -> None:
    def is_token(text: str) -> bool:
        return token is not None and secrets.compare_digest(text.encode(), token.encode())

    @app.before_request
    def check() -> Response | None:
        request = flask.request
        # A site can point its own name at this machine, but not change the name that is sent.
        if token is None and not is_loopback(urlsplit(f"//{request.host}").hostname or ""):
            flask.abort(403, "this page answers only at localhost")
        if request.origin is not None and urlsplit(request.origin).netloc != request.host:
            flask.abort(403, "the request came from another site")
        if token is None or is_token(request.cookies.get(COOKIE, "")):
            return flask.redirect("/") if "token" in request.args else None
        if not is_token(request.args.get("token", "")):
            flask.abort(403, "open the address that `census key` printed, with its token")
        response = flask.redirect("/")
        response.set_cookie(COOKIE, token, httponly=True, samesite="Lax")
        return response

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
