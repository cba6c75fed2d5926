"""Makes a page's shadow trees, inline frames and Alpine's conditional parts part of its one tree, as a reader sees them."""

from selectolax.lexbor import LexborHTMLParser

from webmon.content.html.layout import TAG
from webmon.content.html.own_styles import apply_own_styles

_DEEPEST = 8  # each level is parsed again


def open_inner_trees(tree: LexborHTMLParser) -> None:
    for _ in range(_DEEPEST):
        holders = tree.css("template[shadowrootmode],template[x-if],iframe[srcdoc]")
        for node in holders:
            markup = node.attrs.sget("srcdoc") if node.tag == "iframe" else _content(node.html or "")
            node.insert_before(tree.create_node("div" if node.tag == "iframe" else "span"))
            opened = node.prev  # a node is copied when it is put in, and a copy has no inner templates
            assert opened is not None
            for name in ("id", "class", "hidden", "style"):
                if name in node.attrs:
                    opened.attrs[name] = node.attrs.sget(name)
            opened.inner_html = markup
            apply_own_styles(opened)
            for own in opened.css("base,meta,style,title"):  # they hold within it alone
                own.decompose(recursive=False)
            node.decompose(recursive=False)
        if not holders:
            return


def _content(template: str) -> str:
    """The parser keeps it apart from the tree."""
    opening = TAG.match(template)
    return template[opening.end() if opening else 0 :].removesuffix("</template>")
