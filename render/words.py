"""Numbers in words, as pictures, pages and the terminal all write them."""


def counted(number: int, one: str, many: str = "") -> str:
    """As in "1 card" and "2 cards"."""
    return f"{number} {one if number == 1 else many or one + 's'}"


def ordinal(place: int) -> str:
    """A place at the table, as in "2nd"."""
    return {1: "1st", 2: "2nd", 3: "3rd"}.get(place, f"{place}th")
