import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

from pygments.token import Comment, Error, Keyword, Name, Number, Operator, Punctuation, String

ROOT = Path(__file__).parents[2]


def lexer():
    """The one that the package announces to Pygments."""
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["pygments.lexers"]
    return EntryPoint("situa", declared["situa"], "pygments.lexers").load()()


def test_keywords_names_and_units_are_told_apart():
    text = 'at 2.5 m^3/s {\n  hold 1 of größe; rate = f("#")  # done\n}'
    assert [token for token in lexer().get_tokens(text) if token[1].strip()] == [
        (Keyword, "at"),
        (Number, "2.5"),
        (Keyword.Type, "m^3/s"),
        (Punctuation, "{"),
        (Keyword, "hold"),
        (Number, "1"),
        (Keyword, "of"),
        (Name, "größe"),
        (Punctuation, ";"),
        (Name, "rate"),
        (Operator, "="),
        (Name.Function, "f"),
        (Punctuation, "("),
        (String, '"#"'),
        (Punctuation, ")"),
        (Comment.Single, "# done"),
        (Punctuation, "}"),
    ]


def test_every_model_is_coloured_whole():
    models = [*ROOT.glob("examples/**/*.situa"), *ROOT.glob("std/*.situa"), *ROOT.glob("crates/syntax/**/*.situa")]
    assert models
    for model in models:
        text = model.read_text(encoding="utf-8")
        tokens = list(lexer().get_tokens(text))
        assert "".join(piece for _, piece in tokens) == text
        assert [piece for kind, piece in tokens if kind is Error] == [], model
