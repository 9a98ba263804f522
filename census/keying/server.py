"""The keyers' web page: its routes, and the server that runs it."""

import io
import os
import secrets
import socket
from collections.abc import Callable
from typing import Any

import flask
import waitress
from PIL import Image
from werkzeug.exceptions import HTTPException

from census.errors import CensusError, UsageError
from census.keying.cell_ids import split_cell_id
from census.keying.completion import complete
from census.keying.desk import Desk, Json
from census.keying.guard import guard, is_loopback
from census.keying.pictures import Pictures
from census.kinds import kinds
from census.store.store import Store

TOKEN_VARIABLE = "CENSUS_TOKEN"
SHORTEST_TOKEN = 16
ROW_PIXELS = 64
LONGEST_TEXT = 300
MOST_SKIPPED = 500


def create_app(store: Store, token: str | None = None) -> flask.Flask:
    app, desk = flask.Flask(__name__), Desk(store)
    app.config["MAX_CONTENT_LENGTH"] = 100_000
    guard(app, token)

    def tasks() -> Json:
        held, skipped = (_given(name, list)[-MOST_SKIPPED:] for name in ("held", "skipped"))
        ids = [[str(cell_id) for cell_id in each] for each in (held, skipped)]
        return {"tasks": desk.next_tasks(_text("session"), _text("work"), *ids)}

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/api/overview")
    def overview() -> Json:
        return desk.overview()

    @app.post("/api/next")
    def next_tasks() -> Json:
        return tasks()

    @app.post("/api/key")
    def key() -> Json:
        entered = desk.enter(_text("keyer"), _text("id"), _text("typed"), _given("seen", int))
        return entered | tasks()

    @app.post("/api/undo")
    def undo() -> Json:
        desk.undo(_text("keyer"), _text("id"), _given("entry", int))
        return tasks()

    @app.post("/api/corners")
    def corners() -> Json:
        desk.place_table(_text("page"), _text("form"), _given("corners", list))
        return tasks()

    @app.get("/api/complete")
    def completions() -> Json:
        kind, typed = kinds().get(flask.request.args["kind"]), flask.request.args["typed"]
        return {"completions": complete(kind, typed[:LONGEST_TEXT]) if kind else []}

    @app.get("/api/sheet")
    def sheet() -> Json:
        step = max(min(flask.request.args.get("step", 0, int), 1), -1)
        return desk.sheet(flask.request.args.get("page"), step)

    @app.get("/api/forms/<key>")
    def forms(key: str) -> Json:
        return {"forms": desk.forms_for(key)}

    @app.get("/pictures/sheet/<key>")
    def sheet_picture(key: str) -> flask.Response:
        return _jpeg(Pictures(desk.page(key)).sheet())

    @app.get("/pictures/cell/<cell_id>")
    def cell_picture(cell_id: str) -> flask.Response:
        key, place = split_cell_id(cell_id)
        stored = desk.page(key)
        if not (cell := stored.cells.get(place)):
            raise ValueError("the cell is not in this run")
        return _jpeg(Pictures(stored).cell(cell.box, ROW_PIXELS, (4.5, 2.2)))

    @app.errorhandler(ValueError)
    @app.errorhandler(TypeError)
    @app.errorhandler(CensusError)
    @app.errorhandler(HTTPException)
    def refuse(error: Exception) -> tuple[Json, int]:
        if isinstance(error, HTTPException):
            return {"error": error.description}, error.code or 500
        return {"error": str(error)}, 409 if isinstance(error, CensusError) else 400

    return app


def _given(name: str, kind: type) -> Any:
    body = flask.request.get_json()
    if not isinstance(body, dict) or not isinstance(body.get(name), kind):
        raise ValueError(f"the request lacks {name}")
    return body[name]


def _text(name: str) -> str:
    text: str = _given(name, str)
    if not text.strip() or len(text) > LONGEST_TEXT or not " ".join(text.split()).isprintable():
        raise ValueError(f"{name} must be plain text of up to {LONGEST_TEXT} characters")
    return text


def _jpeg(picture: Image.Image) -> flask.Response:
    picture.save(data := io.BytesIO(), "JPEG", quality=85)
    return flask.Response(data.getvalue(), mimetype="image/jpeg")


def serve(store: Store, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Until interrupted. `announce` gets the address to open."""
    token = None
    if not is_loopback(host):
        token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(18)
        if len(token) < SHORTEST_TOKEN or not token.replace("-", "").replace("_", "").isalnum():
            raise UsageError(f"{TOKEN_VARIABLE} needs {SHORTEST_TOKEN} or more letters and digits.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Try --port.") from error
    with listener:
        server = waitress.create_server(create_app(store, token), sockets=[listener], threads=12)
        name = (
            socket.gethostname()
            if host in ("0.0.0.0", "::")
            else f"[{host}]"
            if ":" in host
            else host
        )
        announce(
            f"http://{name}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else "")
        )
        server.run()
