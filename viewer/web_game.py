"""A sitting in the browser: a server on this machine that tells the page what the person sees."""

import errno
import os
import secrets
import socket
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from ..support.errors import UserError
from ..support.option_advice import option
from ..support.templates import templates
from .hints import opinion, reasons
from .moments import Json, layout
from .replay_page import opinions, replay_html
from .sitting import Sitting
from .words import how_to_play, why_not

HOST = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; connect-src 'self'; img-src data:; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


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
        rules, page = self._sitting.rules, templates(__package__).get_template("play.html")
        return page.render(rules=rules, how_to_play=how_to_play(rules))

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
        return {"reasons": reasons(advice), "opinion": opinion(advice)}

    def review(self, number: int) -> Json:
        """What the adviser makes of each of the person's choices in a finished game."""
        with self._lock:
            sitting = self._sitting
            if not 1 <= number <= len(sitting.finished):
                abort(404, f"There is no finished game {number}.")
            weigh = partial(sitting.advice_on, number)
            return {
                "choices": opinions(sitting.finished[number - 1], weigh, sitting.seat_in(number))
            }

    def replay(self, number: int) -> str:
        """A finished game's replay, following the person's seat."""
        sitting, weighed = self._sitting, self.review(number)["choices"]
        record, seat = sitting.finished[number - 1], sitting.seat_in(number)
        back = f"/?token={request.args['token']}"
        return replay_html(record, f"game {number}", sitting.adviser.name, weighed, seat, back)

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
        sitting, game = self._sitting, self._sitting.game
        waiting = set(game.hands[sitting.seat]) - set(game.playable) if sitting.legal else ()
        return {
            "position": self._position(),
            "number": sitting.number,
            "has_moved": sitting.has_moved,
            "has_more": sitting.has_more,
            "rules": str(sitting.rules),
            "deck": layout(sitting.rules.deck),
            "names": sitting.seated,
            "viewer": sitting.seat,
            "moments": sitting.moments(),
            "why_not": {card: why_not(card, game) for card in waiting},
            "adviser": sitting.adviser.name,
            "score": list(zip(sitting.names, sitting.score, strict=True)),
            "faults": sitting.faults,
        }


def web_app(sitting: Sitting, token: str) -> Flask:
    """The pages and requests of a sitting, for those whose address holds the token."""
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
    def refuse_strangers() -> None:
        # It is no cookie, which browsers would also send to other users' ports on this machine.
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(403, "This address is not the table's. Open the one that sevens play printed.")
        own_host = request.host.partition(":")[0] in (HOST, "localhost")
        if not (own_host and request.origin in (None, f"http://{request.host}")):
            abort(403, "Other sites may not use this table.")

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


def web_server(sitting: Sitting, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that listens at `port`, or for 0 at any free one, and the table's secret address."""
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
        port, token = listener.getsockname()[1], secrets.token_hex(16)
        app = web_app(sitting, token)
        server = make_server(
            HOST, port, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno()
        )
    return server, f"http://{HOST}:{port}/?token={token}"


@contextmanager
def browser_opened(address: str) -> Iterator[None]:
    """Open a browser through a private file, since anyone can read a command's arguments."""
    with TemporaryDirectory() as folder:
        page = Path(folder, "table.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', "utf-8")
        # Some browsers return only once they are closed.
        Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
