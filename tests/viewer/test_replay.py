import html
import io
import re
from itertools import chain, combinations

import numpy as np
import pytest
from pages import cards_named
from PIL import Image
from specimens import quick_only, untrained_policy

from sevens.league import match
from sevens.rules import UserError, read_records
from sevens.viewer import explain, replay
from sevens.viewer.hints import standing
from sevens.viewer.positions import choices

HOSTILE = "</script><b>"
in_chromium = pytest.mark.needs("chromium")


@pytest.fixture
def opened(browser, tmp_path):
    """Open a replay. It must raise no error, and ask for nothing but its own file."""
    page, errors, requests = browser.new_page(), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: requests.add(request.url))

    def open_replay(file, agent="smarty", at="", **options):
        page.goto(replay(file, tmp_path / "page.html", agent=agent, **options).as_uri() + at)
        return page

    yield open_replay
    page.close()
    assert (errors, requests) == ([], {(tmp_path / "page.html").as_uri()})


def cards(page, selector):
    return tuple(page.locator(selector).evaluate_all("all => all.map(one => one.dataset.card)"))


def shows(page, game):
    held = sorted(card for hand in game.hands for card in hand)
    on_table = cards(page, "#table .card:not(.gap)")
    return on_table == game.table and sorted(cards(page, ".hand .card")) == held


@in_chromium
def test_buttons_keys_and_slider_step_through_the_chosen_game(opened, recorded):
    game = list(read_records(recorded))[5].game
    page = opened(recorded, game=6)
    for turns in range(12):
        assert shows(page, game.after(turns))
        page.click("#forward")
    page.click("#back")
    assert shows(page, game.after(11))
    page.click("#last")
    assert shows(page, game)
    assert page.inner_text("#status").startswith(f"Seat {game.winner},")
    for key, turns in [("Home", 0), ("ArrowLeft", 0), ("ArrowRight", 1), ("End", 999)]:
        page.keyboard.press(key)
        assert shows(page, game.after(turns))
    page.click("#slider")
    middle = int(page.input_value("#slider"))
    assert abs(middle - len(game.history) / 2) <= 2
    page.keyboard.press("ArrowRight")  # One step, though the slider has the focus.
    assert shows(page, game.after(middle))


@in_chromium
def test_hands_can_be_hidden(opened, recorded):
    game = next(read_records(recorded)).game.after(9)
    page = opened(recorded, at="#10")
    page.click("text=On turn")
    assert cards(page, ".hand .card:not(.back)") == game.hands[game.turn]
    page.keyboard.press("h")
    assert page.locator(".hand .back").count() == 52 - len(game.table)
    page.click("text=All")
    assert shows(page, game)


@in_chromium
@pytest.mark.parametrize(("label", "shown"), [("Hidden", None), ("Seat 0", 0)])
def test_no_key_shows_a_hand_that_was_hidden(opened, recorded, label, shown):
    page, deal = opened(recorded), next(read_records(recorded)).game.deal
    page.locator("#hands").get_by_text(label).click()
    arrows = [f"Arrow{way}" for way in ("Right", "Left", "Down", "Up")]
    for key in [*arrows, "Space", "Enter", "End", "Home", "PageDown", "1", "a", *"hhhh"]:
        page.keyboard.press(key)
        assert set(cards(page, ".hand .card:not(.back)")) <= set(() if shown is None else deal[0])
    page.evaluate("location.hash = '5'")
    page.wait_for_function("byId('slider').value == 5")
    assert not cards(page, ".hand .card:not(.back)")


@in_chromium
@pytest.mark.slow
@pytest.mark.parametrize("players", [4, 7])
def test_names_are_whole_and_the_controls_in_view_on_small_screens(opened, tmp_path, players):
    match(["blocker"] * players, 1, rules="shichinarabe", record=tmp_path / "games.jsonl")
    page = opened(tmp_path / "games.jsonl", "random", seat=0)
    for width, height in ((390, 844), (1024, 768), (1366, 625)):
        page.set_viewport_size({"width": width, "height": height})
        for move in range(1, 41, 4):
            page.evaluate(f"show({move})")
            cut = page.locator(".plate, .plate b, .facts").evaluate_all(
                "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
            )
            assert (cut, page.inner_text("#counter").split(" of ")[0]) == (0, f"Move {move}")
        assert page.evaluate("byId('forward').getBoundingClientRect().bottom") <= height
        assert not re.search("[♣♦♥♠]", page.inner_text("#counter"))


@in_chromium
def test_it_shows_the_probabilities_and_each_move_that_the_agent_would_change(opened, recorded):
    game, policy = next(read_records(recorded)).game, untrained_policy()
    told = [explain(policy, game, move=move, redeals=1) for move in choices(game)]
    differing = [one for one in told if one.choice != one.played]
    page = opened(recorded, policy)
    buttons = page.locator("#differences button")
    assert buttons.all_inner_texts() == [str(one.move) for one in differing]
    buttons.nth(1).click()
    page.keyboard.press("ArrowDown")
    assert shows(page, game.after(differing[2].move - 1))
    assert page.inner_text("#verdict").endswith("instead.")
    shares = page.locator("#estimates td:nth-child(2)").all_inner_texts()
    assert shares == [f"{row.probability:.0%}" for row in differing[2].cards]


@in_chromium
def test_names_stay_text(opened, recorded):
    page = opened(recorded, f"{HOSTILE}=smarty")
    assert HOSTILE in page.locator(".plate b").all_inner_texts()
    assert page.inner_text("#summary").startswith(HOSTILE)
    assert page.locator("b").count() == 4


@in_chromium
def test_a_screenshot_shows_green_felt_and_cards_that_fill_the_table(opened, recorded):
    def shares(selector):
        picture = Image.open(io.BytesIO(page.locator(selector).screenshot())).convert("RGB")
        red, green, blue = np.asarray(picture, int).transpose(2, 0, 1)
        kinds = (green > red + 40, blue > 230, red > green + 120)
        return [kind.mean() for kind in kinds]

    page = opened(recorded)
    assert shares("#felt")[0] > 0.6
    assert shares("#table")[1] < 0.01
    page.click("#last")
    _, white, red = shares("#table")
    assert (white > 0.4, red > 0.01) == (True, True)


@in_chromium
@pytest.mark.parametrize("players", quick_only(range(3, 8), every=4))
def test_nothing_overlaps_or_moves_on_a_phone_or_a_desktop(opened, tmp_path, players):
    names = ["a-long-name-" * 6 + "=smarty"] * players
    match(names, 1, threads=1, record=tmp_path / "games.jsonl")
    page = opened(tmp_path / "games.jsonl", "random")
    for width in (360, 800, 1280):
        page.set_viewport_size({"width": width, "height": 800})
        page.keyboard.press("Home")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        boxes = page.locator(".plate, .hand, #table, nav, aside").evaluate_all(
            "all => all.map(one => one.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) == 2 * players + 3
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 1
        place = page.evaluate("byId('forward').offsetTop")
        page.keyboard.press("End")
        assert page.evaluate("byId('forward').offsetTop") == place


def test_the_default_page_is_new_each_time_and_asks_a_champion(sevens, recorded, tmp_path):
    assert "runs/games-game-1.html" in sevens("replay", recorded).out
    assert "runs/games-game-1-2.html" in sevens("replay", recorded, "--agent", "smarty").out
    assert '"agent": "champion' in (tmp_path / "runs/games-game-1.html").read_text("utf-8")


def test_only_an_earlier_replay_page_is_replaced(sevens, recorded, tmp_path):
    def write(out, *flags):
        return sevens("replay", recorded, "--agent", "smarty", "--out", out, *flags)

    assert write("page.html").status == write("page.html", "--game", 2).status == 0
    assert "game 2" in (tmp_path / "page.html").read_text("utf-8")
    (tmp_path / "mine.html").write_text("mine")
    assert write("mine.html").refused("may be someone's work")
    assert write("mine.html/page.html").refused("Cannot write")
    assert (tmp_path / "mine.html").read_text() == "mine"
    edited = (tmp_path / "page.html").read_text("utf-8") + "<p>My notes"
    (tmp_path / "page.html").write_text(edited, "utf-8")
    assert write("page.html").refused("has been edited")
    assert (tmp_path / "page.html").read_text("utf-8") == edited


@pytest.mark.parametrize(
    ("line", "damage"),
    [
        (8, lambda text: text[:-40]),
        (3, lambda text: text.replace('"moves": "7D', '"moves": "8D')),
        (1, lambda text: text.replace("AC", "KC", 1)),
    ],
)
def test_a_damaged_record_is_refused_by_its_line(sevens, recorded, tmp_path, line, damage):
    lines = recorded.read_text().splitlines()
    lines[line - 1] = damage(lines[line - 1])
    (tmp_path / "bad.jsonl").write_text("\n".join(lines))
    assert sevens("replay", "bad.jsonl").refused(f"line {line}:")
    assert sevens("explain", "smarty", "bad.jsonl").refused(f"line {line}:")
    assert not (tmp_path / "runs").exists()


def test_a_missing_file_game_or_agent_is_refused(sevens, recorded):
    assert sevens("replay", "absent.jsonl").refused("Cannot read absent.jsonl")
    assert sevens("replay", recorded, "--game", 9).refused("from 1 to 8")
    assert sevens("replay", recorded, "--agent", "champoin").refused("Did you mean 'champion'")


def named_cards(text):
    return set(re.findall(r'"([A2-9TJQK][CDHS])"', text))


def test_a_page_that_follows_a_seat_holds_only_what_that_seat_saw(recorded, tmp_path):
    game = next(read_records(recorded)).game
    seat = (game.winner + 1) % 4
    text = replay(recorded, tmp_path / "page.html", agent="smarty", seat=seat).read_text("utf-8")
    assert named_cards(text) == {*game.table, *game.hands[seat]} != set(chain(*game.deal))
    for wrong in (4, -1, "1", 1.0):
        with pytest.raises(UserError, match="from 0 to 3"):
            replay(recorded, seat=wrong)


def test_a_notebook_shows_the_page_itself(recorded, tmp_path):
    page = replay(recorded, tmp_path / "page.html", agent="smarty")
    (framed,) = re.findall(r'^<iframe srcdoc="([^"]*)"', page._repr_html_())
    assert (html.unescape(framed), page) == (page.read_text("utf-8"), tmp_path / "page.html")
    assert getattr(page.parent, "_repr_html_", lambda: None)() is None


def test_an_early_game_is_shown_without_reading_the_rest_of_the_file(recorded, tmp_path):
    (tmp_path / "long.jsonl").write_text(recorded.read_text() * 20 + "not a record")
    assert replay(tmp_path / "long.jsonl", tmp_path / "page.html", agent="smarty").exists()


def test_the_default_agent_is_one_that_can_play_the_rules(sevens, with_passes, tmp_path):
    assert sevens("replay", with_passes, "--out", "page.html").status == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert re.search('"agent": "champion-shichinarabe"', page)


@in_chromium
def test_passes_places_and_the_cards_of_a_seat_that_is_out_are_shown(opened, with_passes):
    game = next(read_records(with_passes)).game
    page = opened(with_passes, "miser")
    out = next(n for n in range(len(game.history)) if game.players in game.after(n).places)
    for turns in (0, out - 1, out, len(game.history)):
        page.evaluate(f"location.hash = '{turns + 1}'")
        page.wait_for_function(f"byId('slider').value == {turns + 1}")
        now = game.after(turns)
        assert shows(page, now)
        for seat, (place, left) in enumerate(zip(now.places, now.passes_left, strict=True)):
            facts = page.inner_text(f'[data-seat="{seat}"] .facts')
            assert re.search(rf"{place}\w\w place" if place else f"{left} pass", facts)
        if turns == out:
            assert page.inner_text("#why").endswith("passed and was knocked out.")
            assert 0 < len(cards(page, "#table .stranded")) <= len(now.table)


@in_chromium
def test_a_hidden_card_is_named_nowhere_and_a_reload_keeps_it_hidden(opened, recorded):
    game = next(read_records(recorded)).game
    page = opened(recorded)
    page.click('#hands [value="2"]')
    for turns in range(16):
        now = game.after(turns)
        assert cards_named(page) == {*now.table, *now.hands[2]}
        page.click("#forward")
    page.click("text=Hidden")
    page.reload()
    assert page.url.endswith("#17&hands=none")
    assert cards_named(page) == set(game.after(16).table)


@in_chromium
@pytest.mark.slow
def test_a_difference_shows_what_it_cost_and_is_in_view_on_a_phone(opened, recorded):
    game = next(read_records(recorded)).game
    told = [explain("dummy", game, move=move, redeals=4000) for move in choices(game)]
    rows = {one.move: one.estimate(one.played) for one in told if one.played != one.choice}
    page = opened(recorded, "dummy")
    page.set_viewport_size({"width": 390, "height": 844})
    kinds, top = set(), page.locator("#differences").bounding_box()["y"]
    for move, row in rows.items():
        button = page.locator("#differences").get_by_text(str(move), exact=True)
        button.click()
        kind = standing(row)
        words = "about as well" if kind == "close" else f" {abs(100 * row.lead):.1f} points"
        assert (button.get_attribute("class"), words in page.inner_text("#reasons")) == (kind, True)
        assert page.evaluate("byId('estimates').offsetTop + byId('estimates').offsetHeight") < 844
        assert page.locator("#differences").bounding_box()["y"] == top
        kinds.add(kind)
    assert len(kinds) == 3
