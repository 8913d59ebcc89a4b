"""A user's Markdown as HTML that can neither run nor load anything."""

from markdown_it import MarkdownIt

from pairbench.render.wording.runs import is_web_address

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")


def render_prose(markdown: str) -> str:
    """HTML in the text is escaped. An image, or a link to a neighbouring file, leaves its words."""
    tokens = _MARKDOWN.parse(markdown)
    for child in (child for token in tokens for child in token.children or ()):
        if child.type == "image":
            child.type = "text"
        elif child.type == "link_open" and not is_web_address(str(child.attrs["href"])):
            child.attrs = {}
    return str(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))
