"""Putting words on a page. Anything that may hold a user's text passes through `plain` or is escaped as HTML."""

import html
import re
from collections.abc import Iterable, Sequence

import streamlit as st

from sgdlab.settings import SETTINGS
from sgdlab.settings.landscape import LandscapeSettings
from sgdlab.settings.lecture import LectureSettings
from sgdlab.settings.lessons import LessonSettings
from sgdlab.settings.problem import DATASETS, ProblemSettings
from sgdlab.settings.sweep import SweepSettings

_MARKUP = re.compile(r"[\\`*_{}\[\]<>#|~$&]|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")
#: Markdown finds addresses, arrows and emoji codes even in escaped text; an invisible joiner breaks them up.
_PATTERNS = re.compile(r"(:(?=\S)|www(?=\.)|@|-(?=[->\\])|[<>](?=[-=]))", re.IGNORECASE)
_OF_PAGES = LandscapeSettings, SweepSettings, LessonSettings, LectureSettings
DECLARED = SETTINGS | {name: kind for group in _OF_PAGES for name, kind in group.declared().items()}
_LABELS = tuple(kind.label for kind in DECLARED.values() if re.search("[ -]", kind.label))
_MENTION = re.compile(
    r"""(?<!\w)(?P<quote>['"])(?:(?:\\.|[^\\]){0,58}?(?P=quote)|.{56}\.\.\.) | “[^”]*”  # users' text, as it is quoted
    | `(?P<ticked>\w+)`
    | (?P<before>[^\s'"“]+)\ \((?P<aside>\w+)\)
    | \b(?P<assigned>\w{2,})(?=\ =\ )(?:\ =\ '(?P<option>[\w/^-]+)')?
    | \b(?P<joined>[a-z]+_\w+)""",
    re.VERBOSE,
)


def plain(text: str) -> str:
    """Markdown that shows exactly this text."""
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _PATTERNS.sub("\\1\u2060", _LIST_NUMBER.sub(r"\1\\\2", escaped))


def labelled(message: str) -> str:
    """The message with each setting called by its control's label. Text in quotation marks is left as it is.

    Messages write a setting as `name = value`, as its name in backticks, or as "(name)" after its label.
    """
    return _MENTION.sub(_by_label, message)


def _by_label(found: re.Match[str]) -> str:
    name = found["ticked"] or found["aside"] or found["assigned"] or found["joined"]
    if (kind := DECLARED.get(name)) is None:
        return found[0]
    if found["assigned"] and found.string.endswith(_LABELS, 0, found.end("assigned")):
        return found[0]  # the last word of a label, as in "Uneven features = 2"
    label = f"“{kind.label}”"
    if before := found["before"]:
        if kind.label.casefold().endswith(before.casefold()):
            return before
        return found[0] if name == kind.label.casefold() else f"{before} ({label})"
    if option := found["option"]:
        return f"{label} = {(getattr(kind, 'options', None) or {}).get(option, repr(option))}"
    return label


def error(message: object) -> None:
    st.error(plain(labelled(str(message))))


def warn(sentences: Sequence[str], lead: str = "", as_written: bool = False) -> None:
    """Always fills one place on the page, so that the elements after it never move and remount.

    `as_written` is for faults in a file that someone edits by hand, where settings go by their names.
    """
    sentences = sentences if as_written else [labelled(sentence) for sentence in sentences]
    if not sentences:
        st.empty()
    elif len(sentences) == 1:
        st.warning(f"{lead} {plain(sentences[0])}")
    else:
        more = [f"… and {len(sentences) - 12} more."] if len(sentences) > 12 else []
        st.warning(lead + "".join(f"\n- {plain(sentence)}" for sentence in (*sentences[:12], *more)))


def data_name(problem: ProblemSettings) -> str:
    return problem.file or DATASETS[problem.dataset]


def symbol(text: str) -> str:
    """HTML with L_max and the like set as subscripts."""
    return re.sub(r"(?<=\b\w)_(max|i)\b", r"<sub>\1</sub>", html.escape(text))


def equations(latex: str) -> str:
    r"""HTML for a line of symbols and their values, such as \beta_1 = 0.9. Unlike Markdown, a drag can replace it."""
    line = re.sub(r"(\\(?:text|mathrm|texttt)\{[^}]*)\}|\\?[a-zA-Z]+|\\.", _typeset, latex.replace("<", "&lt;"))
    for sign, tag in (("_", "sub"), (r"\^", "sup")):
        line = re.sub(sign + r"(?:\{([^}]*)\}|(<i>.</i>|.))", rf"<{tag}>\1\2</{tag}>", line)
    return f'<p class="lab-equations">{line.replace("-", "−")}</p>'


def _typeset(found: re.Match[str]) -> str:
    if words := found[1]:
        return re.sub(r"\\(.)", lambda escaped: f"&#{ord(escaped[1])};", words.partition("{")[2])
    if not (name := found[0].removeprefix("\\")).isalpha():
        return name
    sign = name if name == found[0] else {"quad": "\u2003"}.get(name) or html.unescape(f"&{name};")
    return f"<i>{sign}</i>" if sign.isalpha() else sign


def table(header: Sequence[str], rows: Iterable[Sequence[str]], colours: Sequence[str] = ()) -> str:
    """HTML for a small table. It redraws far faster than a data frame."""
    body = ""
    for place, (first, *rest) in enumerate(rows):
        swatch = f'<span class="lab-swatch" style="background:{colours[place]}"></span>' if colours else ""
        cells = "".join(f"<td>{html.escape(cell)}</td>" for cell in rest)
        body += f'<tr><th scope="row">{swatch}{html.escape(first)}</th>{cells}</tr>'
    head = "".join(f'<th scope="col">{html.escape(name)}</th>' for name in header)
    return (
        f'<div class="lab-scroll" tabindex="0"><table class="lab-table"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def facts(items: Iterable[tuple[str, str, str]]) -> str:
    """HTML for a grid of (symbol, value, meaning)."""
    tiles = "".join(
        f"<div><dt>{symbol(name)}</dt><dd>{html.escape(value)}<small>{symbol(meaning)}</small></dd></div>"
        for name, value, meaning in items
    )
    return f'<dl class="lab-facts">{tiles}</dl>'


def part(name: str, content: str) -> str:
    """HTML that a drag replaces with each frame's part of this name."""
    return f'<div data-part="{name}">{content}</div>'


def sentences(texts: Iterable[str]) -> str:
    """HTML for what the page has to say about a result."""
    return f'<p class="lab-says" role="status">{html.escape(" ".join(map(labelled, texts)))}</p>'


def small_print(note: str) -> str:
    """HTML for an aside. `st.caption` is too faint to read."""
    return f'<p class="lab-small">{html.escape(labelled(note))}</p>' if note else ""
