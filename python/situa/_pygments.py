"""Colours for a model's text, wherever Pygments gives them. It finds this lexer under the name `situa`."""

from typing import ClassVar

from pygments.lexer import RegexLexer, bygroups
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Whitespace

# Only the reserved words are keywords everywhere. The others are told from names by where they stand.
RESERVED = """and else false for if in not now or then true"""
LINE_STARTS = """
    action at chart choice component connect control correlate criterion curve decide default delay director disable
    emit enable entity entry enum every exit experiment extern fit flow fn for from goto halt hide hold if input
    into invariant leaves let material maximize measure minimize move note object observe option output param
    percentiles period place priority probe process put rate release replications report require rules runs sampling
    scenario seed send series servers show state step switch table take text time tolerance transition unit until
    use warmup when whenever while
"""
CLAUSES = """
    after against ahead all approx at between by capacity default diagram down draw every extend final fn from hold
    hour init initial interrupted into knowing latin linear maximize minimize month near of on over per place
    preempt random repeat resample samples share size source spline statistics std strict timeline to until up
    weekday when where while with within year zone
"""
NEVER_UNITS = """
    after ahead approx at between by capacity default every extend from init interrupted into knowing near of on
    over preempt repeat resample samples strict to until when where while within
"""


def _one_of(words: str) -> str:
    return rf"(?:{'|'.join(words.split())})\b"


_NAME = r"[^\W\d]\w*"
_NUMBER = r"\d[\d_]*(?:\.\d[\d_]*)?(?:[eE][-+]?\d+)?"
_FACTOR = rf"(?:%|{_NAME})(?:\^-?[\d.]+)?"
_UNIT = rf"(?!{_one_of(f'{RESERVED} {NEVER_UNITS} zone')}|up to\b)(?:per +)?{_FACTOR}(?:[*/]{_FACTOR})*"
_NO_ASSIGNMENT = r"(?![ \t]*[-+]?=)"


class SituaLexer(RegexLexer):
    name = "Situa"
    aliases: ClassVar = ["situa"]
    filenames: ClassVar = ["*.situa"]

    tokens: ClassVar = {
        "root": [
            (r"#.*", Comment.Single),
            (r'"(?:\\.|[^"\\\n])*"?', String),
            (r"`[^`\n]*`?", Name),
            (r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d)?)?", Number),
            (rf"({_NUMBER})([ \t]*)({_UNIT})", bygroups(Number, Whitespace, Keyword.Type)),
            (_NUMBER, Number),
            (_one_of("true false now"), Keyword.Constant),
            (_one_of(RESERVED), Keyword),
            (
                rf"(?:^|(?<=[{{;]))([ \t]*)({_one_of(LINE_STARTS)}){_NO_ASSIGNMENT}(?![.(])",
                bygroups(Whitespace, Keyword),
            ),
            (
                rf'(?<=[\w)\]}}%"`])([ \t]+)({_one_of(CLAUSES)}){_NO_ASSIGNMENT}(?![.:(\[])',
                bygroups(Whitespace, Keyword),
            ),
            (rf"{_NAME}(?=\()", Name.Function),
            (_NAME, Name),
            (r"->|\.\.|[=!<>+-]=|[-+*/^=<>%]", Operator),
            (r"[()\[\]{},;:.]", Punctuation),
            (r"\n|[^\S\n]+", Whitespace),
        ]
    }
