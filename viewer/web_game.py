"""A sitting in the browser: a server on this machine that tells the page what the person sees."""

import errno
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from threading import Lock
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from ..support.errors import UserError
from ..support.spelling import option
from .hints import reasons
from .moments import moments
from .replay_page import TEMPLATES, opinion_data, replay_data
from .sitting import Sitting
from .words import how_to_play

HOST = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; img-src data:; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
Json = dict[str, Any]


class WebGame:
    """The answers to a page's requests. None holds a hidden card, nor the seed, which leads to all.

    A request that changes the game names the `position` that its sender saw. One that names any
    other is refused, so a second click or a stale tab changes nothing.
    """

    def __init__(self, sitting: Sitting) -> None:
        self._sitting = sitting
        self._lock = Lock()
        sitting.deal()

    def page(self) -> str:
        """The card table, which asks for the rest."""
        return TEMPLATES.get_template("play.html").render()

    def state(self) -> Json:
        """The latest game so far, as the person has seen it, and the score."""
        with self._lock:
            return self._state()

    def move(self) -> Json:
        """Make the person's move, and then the agents' moves."""
        with self._request_on_position() as asked:
            self._sitting.play(asked.get("move", ""))
            return self._state()

    def deal(self) -> Json:
        """Start the next game."""
        with self._request_on_position():
            if self._sitting.game.winner is None or not self._sitting.has_more:
                raise UserError("No game can be dealt now.")
            self._sitting.deal()
            return self._state()

    def hint(self) -> Json:
        """What the adviser would do in the person's place."""
        with self._request_on_position():
            advice = self._sitting.advice()
        return {"reasons": reasons(advice), "opinion": opinion_data(advice)}

    def review(self, number: int) -> Json:
        """What the adviser makes of each of the person's choices in a finished game."""
        return {"choices": self._replay_data(number)["choices"]}

    def replay(self, number: int) -> str:
        """A finished game's replay, following the person's seat."""
        return TEMPLATES.get_template("replay.html").render(game=self._replay_data(number))

    def _replay_data(self, number: int) -> Json:
        with self._lock:
            sitting = self._sitting
            if not 1 <= number <= len(sitting.finished):
                abort(404, f"There is no finished game {number}.")
            record = sitting.finished[number - 1]
            return replay_data(record, f"game {number}", sitting.adviser, sitting.seat_in(number))

    @contextmanager
    def _request_on_position(self) -> Iterator[Json]:
        asked = request.get_json()
        with self._lock:
            if not isinstance(asked, dict) or asked.get("position") != self._position():
                raise UserError("The game has moved on.")
            yield asked

    def _position(self) -> str:
        return f"{self._sitting.number}.{self._sitting.game.state.turns}"

    def _state(self) -> Json:
        sitting = self._sitting
        return {
            "position": self._position(),
            "number": sitting.number,
            "has_moved": sitting.has_moved,
            "has_more": sitting.has_more,
            "rules": str(sitting.rules),
            "how_to_play": " ".join(how_to_play(sitting.rules)),
            "names": sitting.seated,
            "viewer": sitting.seat,
            "moments": [asdict(moment) for moment in moments(sitting.game, sitting.seat)],
            "adviser": sitting.adviser.name,
            "score": list(zip(sitting.names, sitting.score, strict=True)),
            "faults": sitting.faults,
        }


def web_app(sitting: Sitting) -> Flask:
    """The pages and requests of a sitting."""
    app, game = Flask(__name__, static_folder=None), WebGame(sitting)
    app.config["MAX_CONTENT_LENGTH"] = 256
    app.get("/")(game.page)
    app.get("/state")(game.state)
    app.post("/move")(game.move)
    app.post("/deal")(game.deal)
    app.post("/hint")(game.hint)
    app.get("/review/<int:number>")(game.review)
    app.get("/replay/<int:number>")(game.replay)

    @app.before_request
    def refuse_other_sites() -> None:
        # A site can point its own name at this machine, which only the Host header gives away.
        own_host = request.host.partition(":")[0] in (HOST, "localhost")
        own_origin = request.origin in (None, f"http://{request.host}")
        own_site = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        if not (own_host and own_origin and own_site):
            abort(403, "Other sites may not use this table. Type its address yourself.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(UserError, lambda error: ({"error": str(error)}, 409))
    app.register_error_handler(HTTPException, lambda no: ({"error": no.description}, no.code))
    return app


class _Unlogged(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """The terminal is not for a line on every click."""


def address(port: int) -> str:
    """Where a browser finds the table."""
    return f"http://{HOST}:{port}/"


def web_server(sitting: Sitting, port: int = 0) -> BaseWSGIServer:
    """A server that listens at `port`, or for 0 at any free one. Call its `serve_forever`."""
    if not 0 <= port <= 65535:
        raise UserError(f"{option('port')} must be from 1 to 65535, not {port}.")
    try:
        # Left to open the port itself, Werkzeug would answer a busy one by ending the process.
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0)
        cure = f"Choose another {option('port')}, or leave it out."
        raise UserError(f"Cannot listen on port {port}: {cause}. {cure}") from error
    with listener:
        port, app = listener.getsockname()[1], web_app(sitting)
        return make_server(
            HOST, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
        )
