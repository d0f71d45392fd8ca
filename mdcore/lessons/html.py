"""A lesson's Markdown as HTML with MathML, for the page of a class, which has no Streamlit."""

from functools import lru_cache
from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin


def _formula(tex: str, options: dict[str, Any]) -> str:
    # The converter lets angle brackets in \text through, and knows "aligned" by another name.
    safe = tex.replace("<", r"\lt ").replace(">", r"\gt ").replace("{aligned}", "{split}")
    try:
        return convert(safe, display="block" if options["display_mode"] else "inline")
    except Exception:  # Its errors have no other common class.
        return f"<code>{escape(tex)}</code>"


_MARKDOWN = MarkdownIt("js-default").use(dollarmath_plugin, renderer=_formula, double_inline=True)


@lru_cache(maxsize=512)
def as_html(markdown: str, inline: bool = False) -> str:
    """HTML in the Markdown stays text."""
    return _MARKDOWN.renderInline(markdown) if inline else _MARKDOWN.render(markdown)
