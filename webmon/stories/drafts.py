"""A story in the making."""

from dataclasses import dataclass, field, replace

from webmon.diff.edits import Edit
from webmon.stories.story import Kind


@dataclass(eq=False)
class Draft:
    kind: Kind
    url: str = ""
    name: str = ""  # of its page
    depth: int = 0
    old_url: str = ""
    forward: str = ""  # where its page now redirects to
    summary: str = ""  # for its headline, where its first edit would not do
    subject: str = ""  # the entry of its page that all its edits are in
    why: str = ""
    is_back: bool = False
    cause: str = ""  # why its page counts as gone
    edits: list[Edit] = field(default_factory=list)
    beside: int = 0  # the last so many edits lie outside the page's content
    left_over: dict[tuple[str, str], Edit] = field(default_factory=dict)
    also: dict[str, bool] = field(default_factory=dict)  # by page: whether it shows in the content, and not in passing

    def echo_on(self, url: str, in_content: bool = True) -> None:
        if url not in (self.url, self.old_url):
            self.also[url] = self.also.get(url, False) or in_content

    def show(self, url: str, edit: Edit) -> None:
        """Keeps an edit on another page in sight: it belongs to this story, but is not explained in full."""
        shown = replace(edit, page=url, before="", after="", heading="")
        self.left_over.setdefault((edit.old, edit.new), shown)
