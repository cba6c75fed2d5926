"""The rule behind "Ignore this from now on" quiets its line and hides no other."""

import pytest

from webmon.content.document import Capture
from webmon.content.filters import Filters
from webmon.content.readers import read_stored
from webmon.diff.edits import diff
from webmon.diff.places import edit_key
from webmon.errors import WebmonError
from webmon.web.ignoring import rule_for


def capture(markup):
    return Capture("http://a/", 200, "text/html", f"<p>Welcome</p>{markup}<p>End</p>".encode())


def edits(old, new, filters=None):
    return diff(*(read_stored(capture(each), filters or Filters()) for each in (old, new)))


@pytest.mark.parametrize(
    ("markup", "other"),
    [
        ("<p>Seen {0}1 times. Ticket {1} euro. Liked by {0}2 people</p>", "<p>Plain</p>"),
        ("<p id=gold>Price: ${0}</p><p>Price: ${1}</p>", "<p>Price: $4</p>"),
        ("<p>10{0}</p><p>Ticket {1}</p>", "<p>Refunds are given</p>"),
        ("<p>Visitor {0}</p><p>Ticket {1}</p>", "<p>Visitor 77</p>"),
    ],
)
def test_the_line_is_quiet_and_its_neighbours_are_not(markup, other):
    (edit,) = edits(markup.format(1, 5), markup.format(2, 5))
    argument, value = rule_for(edit, capture(markup.format(2, 5)), [capture(other)], Filters())
    filters = Filters(**{argument: (value,)})
    assert edits(markup.format(2, 5), markup.format(3, 5), filters) == []
    assert len(edits(markup.format(2, 5), markup.format(2, 9), filters)) == 1
    assert edits("<p>Refunds are given</p>", "<p>No refunds are given</p>", filters)


@pytest.mark.parametrize(("markup", "other"), [("<p>Price: ${}</p><p>Price: $5</p>", ""), ("<p>10{}</p>", "<p>5</p>")])
def test_a_rule_that_would_hide_another_line_is_refused(markup, other):
    (edit,) = edits(markup.format(1), markup.format(2))
    with pytest.raises(WebmonError, match=r'would also hide ".*5"'):
        rule_for(edit, capture(markup.format(2)), [capture(other)], Filters())


def test_a_removal_and_the_edit_after_it_have_their_own_keys():
    found = edits("<p>Summer banner</p><p>The ticket costs 5 euro</p>", "<p>The ticket costs 6 euro</p>")
    assert len(set(map(edit_key, found))) == len(found) == 2
