"""Reading the card table's pages in a browser."""

import re

SUITS = dict(zip("♣♦♥♠", "CDHS", strict=True))


def cards_named(page):
    """Every card that the page now names, in its text or in an attribute."""
    markup = page.locator("header, main, nav, aside, footer").evaluate_all(
        "parts => parts.map(part => part.outerHTML).join('')"
    )
    symbols = re.findall(r"(10|[A2-9JQK])([♣♦♥♠])", markup)
    written = {rank.replace("10", "T") + SUITS[suit] for rank, suit in symbols}
    return written | set(re.findall(r"\b[A2-9TJQK][CDHS]\b", markup))
