"""Which game is played: the rule options, and the presets that name sets of them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from numbers import Integral
from typing import Any

from ..support.errors import UserError, check_choice, suggestion
from ..support.option_advice import option_set_to, spelled
from .cards import DECK_SUITS, SEVENS, deck_of, mask_of
from .core import MAX_PLAYERS, MIN_PLAYERS, RuleCodes

# For each opening, the cards whose first holder starts.
OPENINGS = {seven: mask_of([seven]) for seven in ("7C", "7D", "7H", "7S")}
OPENINGS |= {"any": SEVENS, "all": OPENINGS["7D"]}
FINISHES = ("first", "places")
MAX_PASSES = 9
# The least and the most that each option with a number takes.
RANGES = {"passes": (1, MAX_PASSES), "suits": (1, 4), "ranks": (3, 13)}


@dataclass(frozen=True)
class Rules:
    """The rules of a game. The defaults are the contest's."""

    opening: str = "7D"
    """The seven that must be laid first, `any`, or `all` to lay every seven before play."""
    passes: int | None = None
    """How often a seat may pass, by choice or not, from 1 to 9. With none, play is forced."""
    finish: str = "first"
    """`first` ends the game with its winner; `places` plays on until every seat has a place."""
    suits: int = 4
    """How many of diamonds, hearts, spades and clubs the deck holds, in that order."""
    ranks: int = 13
    """How many cards a suit has, from 3 to 13: the seven and the ranks nearest to it."""

    def __post_init__(self) -> None:
        check_choice("opening", self.opening, OPENINGS)
        check_choice("finish", self.finish, FINISHES)
        for name, (least, most) in RANGES.items():
            value, optional = getattr(self, name), name == "passes"
            if value is None and optional:
                continue
            whole = isinstance(value, Integral) and not isinstance(value, bool)
            if not (whole and least <= value <= most):
                forced = ", or none for forced play" if optional else ""
                raise UserError(
                    f"{name} must be a whole number from {least} to {most}{forced}, not {value!r}."
                )
            object.__setattr__(self, name, int(value))
        if not OPENINGS[self.opening] & self.deck:
            sevens = ", ".join(f"7{suit}" for suit in DECK_SUITS[: self.suits])
            raise UserError(
                f"The opening {self.opening} is not in this deck. Open with {sevens}, any or all."
            )

    @classmethod
    def of(cls, rules: "str | Rules" = "contest", **options: Any) -> "Rules":
        """A preset, or other rules, with some options changed."""
        # `dataclasses.asdict` turns the rules inside `Options` into a dict, so that is taken too.
        if isinstance(rules, Mapping) and rules.keys() <= set(RULE_OPTIONS):
            rules = cls.of(**rules)
        elif not isinstance(rules, Rules):
            check_choice("rules", rules, PRESETS)
            rules = PRESETS[rules]
        for name in sorted(options.keys() - RULE_OPTIONS):
            cure = suggestion(name, RULE_OPTIONS) or f" The rules take {', '.join(RULE_OPTIONS)}."
            raise UserError(f"There is no option '{name}'.{cure}")
        return replace(rules, **options) if options else rules

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Rules":
        """The rules among the keys of a stored object. Those that it lacks are the contest's."""
        return cls(**{name: stored[name] for name in RULE_OPTIONS if name in stored})

    @classmethod
    @cache
    def from_codes(cls, codes: RuleCodes) -> "Rules":
        """The inverse of `codes`."""
        opening = next(name for name, cards in OPENINGS.items() if cards == codes.opening)
        return cls(
            opening="all" if codes.sevens_laid else opening,
            passes=codes.passes or None,
            finish="places" if codes.to_places else "first",
            suits=(suits := (codes.deck & SEVENS).bit_count()),
            ranks=codes.deck.bit_count() // suits,
        )

    @property
    def codes(self) -> RuleCodes:
        """The rules as a game holds them."""
        return RuleCodes(
            opening=OPENINGS[self.opening],
            sevens_laid=int(self.opening == "all"),
            passes=self.passes or 0,
            to_places=int(self.finish == "places"),
            deck=self.deck,
        )

    @property
    def deck(self) -> int:
        """The cards that are dealt, as a mask with bit 13 x suit + rank - 1 set for each."""
        return deck_of(self.suits, self.ranks)

    def to_json(self) -> dict[str, Any]:
        """Each option by name."""
        return asdict(self)

    @property
    def shows_standing(self) -> bool:
        """Whether observations end with each seat's hand size, passes left and place."""
        return self.passes is not None or self.finish == "places"

    def __str__(self) -> str:
        """A preset's name, and any options that differ from it, as in "contest, opening any"."""
        changes = {
            name: [
                f"{option} {'none' if value is None else value}"
                for option, value in self.to_json().items()
                if value != getattr(preset, option)
            ]
            for name, preset in PRESETS.items()
        }
        nearest = min(changes, key=lambda name: len(changes[name]))
        return ", ".join([nearest, *changes[nearest]])


RulesLike = str | Rules

RULE_OPTIONS = tuple(field.name for field in fields(Rules))
CONTEST = Rules()
PRESETS = {
    "contest": CONTEST,
    "shichinarabe": Rules(opening="all", passes=3, finish="places"),
    "cinquillo": Rules(ranks=10),
}


def passes_from_word(word: str) -> int | str | None:
    """`passes` as a flag or TOML gives it, where None is "none". `Rules` refuses other text."""
    if word.isdecimal() and len(word) < 10:
        return int(word)
    return None if word.lower() == "none" else word


def options_for(rules: Rules) -> str:
    """The options that choose these rules, as the reader would type them."""
    for name, preset in PRESETS.items():
        if preset == rules:
            return option_set_to("rules", name)
    changed = [pair for pair in rules.to_json().items() if pair not in CONTEST.to_json().items()]
    return spelled(command=" ", python=", ").join(option_set_to(*pair) for pair in changed)


def most_players(rules: Rules) -> int:
    """The largest table at which every hand has two cards, and one that is not laid out first."""
    least = rules.suits + 1 if rules.opening == "all" else 2
    return min(rules.suits * rules.ranks // least, MAX_PLAYERS)


def check_table(rules: Rules, players: int) -> None:
    """Refuse a table that the deck is too small for."""
    if players > (most := most_players(rules)):
        cards = rules.suits * rules.ranks
        need = f"more than the {rules.suits} sevens" if rules.opening == "all" else "two cards"
        fewer = f"Seat at most {most} players, or use" if most >= MIN_PLAYERS else "Use"
        raise UserError(
            f"A deck of {cards} cards is too small for {players} players, since each needs {need}. "
            f"{fewer} a larger deck."
        )
