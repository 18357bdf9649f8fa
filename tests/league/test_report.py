import csv
import json
import shutil

import pytest
from playwright.sync_api import sync_playwright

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
