import pytest

from sevens.rules import UserError
from sevens.support.reading import read_toml


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a = " + "[" * 10_000, "nested more than"),
        ("a = " + "[" * 100 + "]" * 100, "nested more than"),
        ("a" + ".a . 'b'" * 100_000 + " = 1", "nested more than"),
        ("a = " + "1" * 5000, "thousands of digits"),
        ("#" * 17_000_000, "The limit is"),
    ],
    ids=["open", "closed", "dotted", "digits", "long"],
)
def test_toml_that_would_overwhelm_the_parser_is_refused(tmp_path, text, words):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(UserError, match=words):
        read_toml(tmp_path / "settings.toml")
