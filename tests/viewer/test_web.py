import json
import re
import signal
import socket
import subprocess
import sys
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import pytest
from pages import cards_named

from sevens.agents import Agent, load
from sevens.rules import Rules, read_records
from sevens.viewer import explain
from sevens.viewer.moments import legal_moves
from sevens.viewer.positions import choices
from sevens.viewer.sitting import Sitting
from sevens.viewer.web_game import address, web_app, web_server

in_chromium = pytest.mark.needs("chromium")
SEED = 987654


def sit(rules="contest", players=4, **options):
    opponents = [load("<b>=miser")] * (players - 1)
    return Sitting(opponents, rules=Rules.of(rules), seed=SEED, adviser=load("miser"), **options)


def leaked(text, sitting):
    """The cards in a response that other seats now hold."""
    hands = sitting.game.hands
    hidden = {card for seat, hand in enumerate(hands) if seat != sitting.seat for card in hand}
    return hidden & set(re.findall(r"\b[A2-9TJQK][CDHS]\b", text))


@pytest.mark.parametrize("rules", ["contest", "shichinarabe"])
def test_no_response_names_a_hidden_card_or_the_seed(rules, tmp_path):
    sitting = sit(rules, games=2, record=tmp_path / "games.jsonl")
    client = web_app(sitting).test_client()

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
    client = web_app(sitting).test_client()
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
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_sites_are_refused(headers):
    sitting = sit()
    client = web_app(sitting).test_client()
    state = client.get("/state").json
    move = {"position": state["position"], "move": sitting.game.playable[0]}
    assert client.get("/state", headers=headers).status_code == 403
    assert client.post("/move", json=move, headers=headers).status_code == 403
    assert client.post("/move", data=json.dumps(move)).status_code == 415  # As a form would send.
    assert client.get("/state").json == state


def test_an_opponent_that_stops_play_does_not_hand_over_its_seat():
    class Broken(Agent):
        def act(self, views):
            return views.action_masks().argmax(axis=1) if working else 0

    working = True
    sitting = Sitting([Broken()] * 3, rules=Rules(passes=9), seed=SEED, adviser=load("miser"))
    client, working = web_app(sitting).test_client(), False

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
            (table,) = re.findall(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())
            with build_opener(ProxyHandler({})).open(f"{table}state") as response:
                assert "champion #3" in json.load(response)["names"]
        finally:
            server.send_signal(signal.SIGINT)
        assert ("Score   you: 0" in server.stdout.read(), server.wait()) == (True, 0)


@pytest.fixture
def table(browser):
    """Open a sitting's page. It must raise no error, and ask only its own server."""
    servers, contexts, errors, requests = [], [], [], []

    def open_table(sitting, width=1280, motion="reduce"):
        servers.append(server := web_server(sitting))
        Thread(target=server.serve_forever, daemon=True).start()
        size = {"width": width, "height": 844}
        context = browser.new_context(viewport=size, has_touch=width < 700, reduced_motion=motion)
        contexts.append(context)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(address(server.port))
        return settled(page)

    yield open_table
    contexts[0].close()
    servers[0].shutdown()
    assert (errors, [url for url in requests if address(servers[0].port) not in url]) == ([], [])


def settled(page):
    page.wait_for_selector('body[aria-busy="false"]')
    return page


@in_chromium
@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "players", "width"),
    [
        ("contest", 3, 390),
        ("contest", 7, 1280),
        ("shichinarabe", 7, 390),
        ("shichinarabe", 3, 1280),
    ],
)
def test_a_whole_game_and_its_replay_name_no_hidden_card(table, rules, players, width):
    sitting, made = sit(rules, players), []
    page = table(sitting, width)
    with page.expect_response("**/hint") as answer:
        page.click("#hint")
    assert not leaked(answer.value.text(), sitting)
    assert "In simulated games" in settled(page).inner_text("#reasons")
    assert page.evaluate("document.activeElement.id") == "hint"
    while (game := sitting.game).winner is None:
        assert cards_named(page) == {*game.table, *game.hands[0]}
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        move = legal_moves(game)[-1]
        made.append((len(game.history), None if move == "pass" else move))
        target = f'[data-move="{move}"]' if move == "pass" else f'#bottom [data-card="{move}"]'
        with page.expect_response("**/move") as answer:
            if len(made) % 2:
                page.keyboard.press("p" if move == "pass" else str(len(game.playable)))
            elif width < 700:
                page.wait_for_timeout(600)  # Sooner after the last, it would be a double tap.
                page.tap(target)
            else:
                page.click(target)
        assert not leaked(answer.value.text(), sitting)
        settled(page)
    assert all(game.history[turn] == (0, card) for turn, card in made)
    assert page.locator("#score em").all_inner_texts() == list(map(str, sitting.score))

    yours = [move for move in choices(game) if game.history[move - 1][0] == 0]
    told = [explain("miser", game, move=move, redeals=4000) for move in yours]
    rows = sorted((one.estimate(one.played).lead, one.move) for one in told if was_worse(one))
    links = page.locator("#review a")
    assert links.all_inner_texts() == [f"Move {move}" for _, move in rows[:3]] + [
        "Watch the replay"
    ]
    with page.context.expect_page() as opened:
        links.last.click()
    replay = opened.value
    replay.wait_for_selector("#table .card")
    assert not leaked(replay.content(), sitting)
    assert replay.inner_text("#status").startswith(("You ", "<b> #"))
    assert "H hands" not in replay.text_content("footer")
    for turns in range(len(game.history) + 1):
        now = game.after(turns)
        assert cards_named(replay) == {*now.table, *now.hands[0]}
        replay.keyboard.press("ArrowRight")
    page.click("#deal")
    assert (settled(page).inner_text("#title")[:6], sitting.seat) == ("game 2", 1)


def was_worse(told):
    return told.estimate(told.played).lead_high < 0


@in_chromium
@pytest.mark.slow
def test_cards_move_a_double_click_moves_once_and_a_reload_keeps_the_game(table):
    sitting = sit("shichinarabe", 3)
    page = table(sitting, motion="no-preference")
    page.evaluate(
        "() => { flown = []; const real = fly; fly = (...a) => flown.push(a[0]) && real(...a); }"
    )
    card, before = sitting.game.playable[0], len(sitting.game.history)
    page.dblclick(f'[data-move="{card}"]')
    settled(page)
    assert [move for seat, move in sitting.game.history[before:] if seat == 0] == [card]
    assert page.evaluate("flown") == [move for _, move in sitting.game.history[before:] if move]
    history, felt = sitting.game.history, page.inner_html("#felt")
    page.click("#bottom .card:not(.playable)", position={"x": 4, "y": 10})
    page.reload()
    assert (settled(page).inner_html("#felt"), sitting.game.history) == (felt, history)

    sitting.play("pass")  # As another tab would.
    history = sitting.game.history
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    assert (settled(page).inner_text("#verdict"), sitting.game.history) == (
        "The game has moved on.",
        history,
    )
    assert page.inner_text("#counter") == f"Move {len(history) + 1}"


@in_chromium
@pytest.mark.slow
def test_a_game_is_shown_from_its_start_until_the_person_has_moved(table):
    sitting = sit(players=7)
    page = table(sitting, motion="no-preference")
    page.add_init_script(
        "moves = new Set(); new MutationObserver(() => moves.add(window.counter?.textContent))"
        ".observe(document, {subtree: true, childList: true})"
    )
    page.reload()
    assert sitting.game.history
    assert "Move 1" in settled(page).evaluate("[...moves]")
    sitting.play(sitting.legal[0])
    page.reload()
    assert "Move 1" not in settled(page).evaluate("[...moves]")
