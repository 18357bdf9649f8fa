import json
import re
import signal
import socket
import subprocess
import sys
from functools import partial
from pathlib import Path
from queue import Queue
from urllib.request import ProxyHandler, build_opener, url2pathname

import pytest
from sittings import SEED, leaked, sit

from sevens.agents import Agent, load
from sevens.rules import Rules, read_records
from sevens.viewer.sitting import Sitting
from sevens.viewer.web_game import browser_opened, web_app


def client_of(sitting):
    """A client that knows the table's token."""
    client = web_app(sitting, "secret").test_client()
    client.open = partial(client.open, query_string={"token": "secret"})
    return client


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
def test_no_response_names_a_hidden_card_or_the_seed(rules, tmp_path):
    sitting = sit(rules, games=2, record=tmp_path / "games.jsonl")
    client = client_of(sitting)

    def ask(path, **body):
        response = client.post(path, json=body) if body else client.get(path)
        assert (response.status_code, leaked(response.text, sitting)) == (200, set())
        assert not re.search(rf"(?<![\d.]){SEED}", response.text)
        return response.json

    ask("/")
    for number in (1, 2):
        state = ask("/state") if number == 1 else ask("/deal", position=ask("/state")["position"])
        assert client.get(f"/replay/{number}").status_code == 404
        ask("/hint", position=state["position"])
        while legal := state["moments"][-1]["legal"]:
            state = ask("/move", position=state["position"], move=legal[0])
        assert ask(f"/review/{number}")["choices"]
        ask(f"/replay/{number}")
    assert client.post("/deal", json={"position": state["position"]}).status_code == 409
    assert [each.agents.index("you") for each in read_records(sitting.record)] == [0, 1]


def test_a_repeated_illegal_or_malformed_request_changes_nothing():
    sitting = sit("shichinarabe")
    client = client_of(sitting)
    passing = {"position": client.get("/state").json["position"], "move": "pass"}
    state = client.post("/move", json=passing).json
    here = {"position": state["position"]}
    stuck = next(card for card in sitting.view.hand if card not in sitting.view.playable)
    moves = [here | {"move": move} for move in (stuck, "ZZ", 52, None, [], {})]
    for body in (passing, here, [], "pass", *moves):
        assert client.post("/move", json=body).status_code == 409
    for text in ("{", "[" * 250, "[" * 5000):
        assert 400 <= client.post("/move", data=text, mimetype="application/json").status_code < 500
    assert client.post("/deal", json=here).status_code == 409
    assert client.get("/state").json == state


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.com"},
        {"Host": "localhost.example.com:80"},
        {"Origin": "http://example.com"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_other_sites_are_refused(headers):
    sitting = sit()
    client = client_of(sitting)
    state = client.get("/state").json
    move = {"position": state["position"], "move": sitting.game.playable[0]}
    assert client.get("/state", headers=headers).status_code == 403
    assert client.post("/move", json=move, headers=headers).status_code == 403
    assert client.post("/move", data=json.dumps(move)).status_code == 415  # As a form would send.
    assert client.get("/state").json == state


@pytest.mark.parametrize("query", ["", "?token=", "?token=earlier", "?token=é"])
def test_without_the_token_nobody_reads_or_plays_the_hand(query):
    sitting = sit()
    stranger = web_app(sitting, "secret").test_client()
    history = sitting.game.history
    move = {"position": f"1.{len(history)}", "move": sitting.legal[0]}
    answers = [stranger.get(path + query) for path in ("/", "/state", "/review/1", "/replay/1")]
    answers += [stranger.post(path + query, json=move) for path in ("/move", "/hint", "/deal")]
    assert ({answer.status_code for answer in answers}, sitting.game.history) == ({403}, history)
    assert stranger.post("/move?token=secret", json=move).status_code == 200


def test_the_token_is_in_no_command_line_of_the_browser(monkeypatch):
    opened = Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    with browser_opened("http://127.0.0.1:1/?token=secret"):
        argument = opened.get(timeout=5)
        page = Path(url2pathname(argument.removeprefix("file://")))
        assert "token=secret" in page.read_text() and "token=secret" not in argument
        assert page.parent.stat().st_mode & 0o077 == 0
    assert not page.exists()


@pytest.mark.parametrize("rules", ["contest", Rules(finish="places")])
def test_the_review_judges_each_move_as_its_hint_did(rules):
    sitting, hinted = sit(rules), {}
    client = client_of(sitting)
    while len(legal := sitting.legal):
        here = {"position": client.get("/state").json["position"]}
        if len(legal) > 1:
            hint = client.post("/hint", json=here).json["opinion"]
            hinted[str(len(sitting.game.history) + 1)] = hint | {"played": legal[-1]}
        client.post("/move", json=here | {"move": legal[-1]})
    assert client.get("/review/1").json["choices"] == hinted != {}
    assert {each["measure"] for each in hinted.values()} == {
        "Wins" if rules == "contest" else "Place"
    }


def test_an_opponent_that_stops_play_does_not_hand_over_its_seat():
    class Broken(Agent):
        def act(self, views):
            return views.action_masks().argmax(axis=1) if working else 0

    working = True
    sitting = Sitting([Broken()] * 3, rules=Rules(passes=9), seed=SEED, adviser=load("miser"))
    client, working = client_of(sitting), False

    def post(path, move=None):
        here = client.get("/state").json["position"]
        return client.post(path, json={"position": here, "move": move})

    assert "act() must return" in post("/move", sitting.game.playable[0]).json["error"]
    assert (post("/hint").status_code, post("/move", "pass").status_code) == (409, 409)


def test_a_busy_or_impossible_port_is_refused(sevens):
    def refused(words, *flags):
        return sevens("play", "smarty", "--hints", "smarty", *flags).refused(words)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert refused("is in use", "--web", "--no-browser", "--port", taken.getsockname()[1])
    assert refused("1 to 65535", "--web", "--port", 70000)
    assert refused("Add --web", "--port", 8000)


@pytest.mark.slow
def test_the_command_serves_on_loopback_until_ctrl_c():
    command = [sys.executable, "-m", "sevens", "play", "--web", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            (table,) = re.findall(
                r"http://127\.0\.0\.1:\d+/\?token=\w{32}", server.stdout.readline()
            )
            with build_opener(ProxyHandler({})).open(table.replace("?", "state?")) as response:
                assert "you" in json.load(response)["names"]
        finally:
            server.send_signal(signal.SIGINT)
        assert ("you: 0" in server.stdout.read(), server.wait()) == (True, 0)
