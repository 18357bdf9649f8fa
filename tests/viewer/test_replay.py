import io
import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from specimens import untrained_policy

from sevens.league import match
from sevens.rules import read_records
from sevens.viewer import explain, replay
from sevens.viewer.positions import choices

OFFLINE = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"
HOSTILE = "</script><b>"
in_chromium = pytest.mark.needs("chromium")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu", *OFFLINE.split()]
        )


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
    page.keyboard.press("h")
    assert shows(page, game)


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
@pytest.mark.parametrize("players", range(3, 8))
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


def test_the_default_page_is_new_each_time_and_asks_the_champion(sevens, recorded, tmp_path):
    assert "runs/games-game-1.html" in sevens("replay", recorded).out
    assert "runs/games-game-1-2.html" in sevens("replay", recorded, "--agent", "smarty").out
    assert '"agent": "champion"' in (tmp_path / "runs/games-game-1.html").read_text("utf-8")


def test_only_an_earlier_replay_page_is_replaced(sevens, recorded, tmp_path):
    def write(out, *flags):
        return sevens("replay", recorded, "--agent", "smarty", "--out", out, *flags)

    assert write("page.html").status == write("page.html", "--game", 2).status == 0
    assert "game 2" in (tmp_path / "page.html").read_text("utf-8")
    (tmp_path / "mine.html").write_text("mine")
    assert write("mine.html").refused("not a replay page")
    assert write("mine.html/page.html").refused("Cannot write")
    assert (tmp_path / "mine.html").read_text() == "mine"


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
