import csv
import json
import shutil
from itertools import pairwise

import pytest
from playwright.sync_api import sync_playwright
from specimens import SAMPLES

from sevens.league import league

NAMES = ["<b>=1+1", "=1+1", '@a,"b"', "-é♠"]


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    folder = tmp_path_factory.mktemp("league")
    kinds = ["blocker", "outermost", "random", "random"]
    agents = [f"{name}={kind}" for name, kind in zip(NAMES, kinds, strict=True)]
    return folder, league(agents, 20_000, players=(3, 4), out=folder)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_no_name_in_a_csv_is_a_formula(played):
    folder, result = played
    safe = {"<b>=1+1", "'=1+1", '\'@a,"b"', "'-é♠"}
    standings, cells = read_csv(folder / "standings.csv"), read_csv(folder / "cross-play.csv")
    assert {row["agent"] for row in standings} == {row["among"] for row in cells} == safe
    assert {row["tied_with"] for row in standings} <= safe | {""}
    assert [float(row["rating"]) for row in standings] == [s.rating for s in result.standings]
    assert len(cells) == 2 * 4 * 3


def test_a_lopsided_interval_is_shown_by_its_ends(tmp_path):
    rate = league(["smarty", "random"], 160, out=tmp_path).by_size[0].agents[1].among["smarty"]
    assert rate.low == 0 and rate.high > 2 * rate.win_rate
    assert f"0.0\N{EN DASH}<wbr>{100 * rate.high:.1f}" in (tmp_path / "report.html").read_text(
        "utf-8"
    )


def test_an_edited_table_is_kept_when_the_league_goes_on(tmp_path):
    league(["smarty", "random"], 16, out=tmp_path)
    (tmp_path / "standings.csv").write_text("my notes")
    with pytest.warns(UserWarning, match="standings-kept.csv"):
        league(["smarty", "random"], 32, out=tmp_path)
    assert (tmp_path / "standings-kept.csv").read_text() == "my notes"
    assert len(read_csv(tmp_path / "standings.csv")) == 2


def test_the_json_keeps_names_as_they_are(played):
    stored = json.loads((played[0] / "results.json").read_text())
    assert {row["agent"] for row in stored["standings"]} == set(NAMES)


@pytest.mark.needs("chromium")
def test_the_report_shows_names_as_text_and_fetches_nothing(played):
    folder, result = played
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((folder / "report.html").as_uri())
        names = page.locator("#ratings .name").all_inner_texts()
        dots = [dot.bounding_box()["x"] for dot in page.locator("#ratings circle").all()]
        assert names == [standing.agent for standing in result.standings]
        assert dots == sorted(dots, reverse=True)
        assert page.locator("b").count() == 0
        assert page.locator(".heat td[title]").count() == 2 * 4 * 3
    assert len(requests) == 1


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory):
    """The address of a report with long names, close ratings and a tied leader."""
    folder = tmp_path_factory.mktemp("snapshots")
    for step in (1000, 2000):
        policy = SAMPLES / "policy-v1" / "symmetric.safetensors"
        shutil.copy(policy, folder / f"step-{step:012}.safetensors")
    agents = [f"{folder}/step-*", "outermost", "blocker", "second_blocker=blocker", "random"]
    assert league(agents, 4800, out=folder / "league").retrials
    return (folder / "league" / "report.html").as_uri()


@pytest.mark.needs("chromium")
def test_the_report_reads_on_a_phone_and_a_desk_by_day_and_night(snapshots):
    def boxes(selector):
        return [each.bounding_box() for each in page.locator(selector).all()]

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(snapshots)
        names = page.locator(".name").all_inner_texts()
        assert names == names[:6] * 3 == page.locator(".heat thead .cell").all_inner_texts() * 3
        assert all(
            "\N{EN DASH}" in text for text in page.locator(".heat td[title]").all_inner_texts()
        )
        assert "several win rates" in page.inner_text("body")
        for width in (1280, 390):
            page.set_viewport_size({"width": width, "height": 800})
            assert all(a["x"] + a["width"] < b["x"] for a, b in pairwise(boxes("#ratings text")))
            assert page.evaluate("document.documentElement.scrollWidth") == width
        assert all(box["x"] + box["width"] <= 390 for box in boxes(".ties, #ratings circle"))
        page.evaluate("document.querySelectorAll('.scroll').forEach(s => s.scrollLeft = 9999)")
        assert all(box["x"] >= 0 for box in boxes(".name"))
        colours = []
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            colours.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert colours[0] != colours[1]
