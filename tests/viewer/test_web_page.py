import re
from threading import Thread

import pytest
from pages import cards_named
from sittings import leaked, sit

from sevens.agents import load
from sevens.rules import Rules
from sevens.viewer.hints import advice, standing
from sevens.viewer.moments import legal_moves
from sevens.viewer.positions import choices
from sevens.viewer.sitting import Sitting
from sevens.viewer.web_game import web_server

in_chromium = pytest.mark.needs("chromium")


@pytest.fixture
def table(browser):
    """Open a sitting's page. It must raise no error, and ask only its own server."""
    servers, contexts, errors, requests = [], [], [], []

    def open_table(sitting, width=1280, motion="reduce"):
        server, address = web_server(sitting)
        servers.append(server)
        Thread(target=server.serve_forever, daemon=True).start()
        size = {"width": width, "height": 844}
        context = browser.new_context(viewport=size, has_touch=width < 700, reduced_motion=motion)
        contexts.append(context)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: requests.append(request.url))
        page = context.new_page()
        page.goto(address)
        return settled(page)

    yield open_table
    contexts[0].close()
    servers[0].shutdown()
    own = f"http://127.0.0.1:{servers[0].port}/"
    assert (errors, [url for url in requests if not url.startswith(own)]) == ([], [])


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
    with page.expect_response("**/hint?*") as answer:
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
        with page.expect_response("**/move?*") as answer:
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
    told = [advice(load("miser"), game, move) for move in yours]
    made = {one.move: one.estimate(one.played) for one in told}
    rows = sorted((row.margin()[0], move) for move, row in made.items() if standing(row) == "worse")
    links = page.locator("#review a")
    assert links.all_inner_texts() == [f"Move {move}" for _, move in rows[:3]] + [
        "Watch the replay"
    ]
    links.last.click()
    replay = page
    replay.wait_for_selector("#slider")
    assert not leaked(replay.content(), sitting)
    assert replay.inner_text("#status").startswith(("You ", "<b> #"))
    assert "hide hands" not in replay.text_content("footer")
    for turns in range(len(game.history) + 1):
        now = game.after(turns)
        assert cards_named(replay) == {*now.table, *now.hands[0]}
        replay.keyboard.press("ArrowRight")
    page.click("text=Back to the table")
    settled(page).click("#deal")
    assert (settled(page).inner_text("#title")[:6], sitting.seat) == ("game 2", 1)


@in_chromium
@pytest.mark.slow
@pytest.mark.parametrize("width", [390, 1280])
def test_the_table_tells_what_to_do_the_passes_left_and_why_the_game_ended(table, width):
    def said(selector):
        box = page.locator(selector).bounding_box()
        assert box["y"] + box["height"] <= 844
        return page.inner_text(selector)

    sitting = Sitting(
        [load("miser")] * 3, rules=Rules.of("shichinarabe"), seed=2, adviser=load("miser")
    )
    page = table(sitting, width)
    assert "grows outward from its seven" in page.inner_text("#rules")
    assert f"{'Tap' if width < 700 else 'Click'} a raised card" in said("#why")
    while sitting.legal:
        left = sitting.view.passes_left[0]
        counted = re.compile(rf"{left or '(0|no)'} pass(es)? left")
        assert counted.search(said("#why")) and counted.search(said("#bottom .facts"))
        page.keyboard.press("p" if left else str(len(sitting.legal)))
        settled(page)
    assert "You were knocked out" in said("#news") and "no pass was left" in said("#news")
    assert re.search("first to lay every card|knocked out, so .* in hand", said("#why"))
    assert not re.search("You have . pass|went out", page.inner_text("body"))


@in_chromium
@pytest.mark.slow
def test_forced_play_is_taught_and_a_forced_pass_stays_explained(table):
    sitting, explained = sit("cinquillo", 7), 0
    page = table(sitting)
    assert "must lay one if you can" in page.inner_text("#why")
    assert "the 3 to the queen" in page.inner_text("#rules")
    assert "P pass" not in page.inner_text("footer")
    assert page.locator("#table .card").count() == 40
    while sitting.legal:
        own = [card for seat, card in sitting.game.history if seat == 0]
        if own and own[-1] is None:
            assert "None of your cards fitted" in page.inner_text("#news")
            explained += 1
        if len(sitting.view.hand) > len(sitting.legal):
            page.click("#bottom .card:not(.playable)", position={"x": 4, "y": 10})
            assert "does not fit yet: the" in page.inner_text("#news")
        page.keyboard.press("1")
        settled(page)
    assert explained > 0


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
