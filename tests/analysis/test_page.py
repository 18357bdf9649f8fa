import pytest

from sevens.analysis import analyse


@pytest.mark.slow
@pytest.mark.needs("chromium")
@pytest.mark.parametrize("width", [390, 1280])
def test_the_page_of_an_analysis_draws_every_habit_and_example(browser, tmp_path, width):
    name = "</script><b>" + "long" * 20
    found = analyse(f"{name}=miser", "smarty", games=900, players=3, passes=3, out=tmp_path)
    page, errors = browser.new_page(viewport={"width": width, "height": 800}), []
    page.on("pageerror", errors.append)
    page.goto((tmp_path / "analysis.html").as_uri())
    assert name in page.inner_text("h1")
    for number, habit in enumerate(found.habits):
        shown = page.locator("details").nth(number)
        if number:
            shown.locator("summary").click()
        assert shown.locator("h2").inner_text().lower() == habit.words
        laid = shown.locator(".held .second").evaluate_all("all => all.map(c => c.dataset.card)")
        assert laid == [example.second for example in habit.examples]
        assert shown.locator(".case").count() == len(habit.cases) * (len(habit.cases) > 1)
    words, rows = (page.locator(each).bounding_box()["y"] for each in ("#words", "main"))
    assert (
        words < rows
        and page.locator(".runs .own").count()
        and page.locator(".runs .missing").count()
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert not errors
