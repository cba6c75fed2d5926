"""Why a link is passed over."""

from enum import StrEnum


class Passed(StrEnum):
    """The kinds of link that are, as the JSON list names them."""

    ACTION = "action"
    NOFOLLOW = "nofollow"
    VIEW = "view"
    ROBOTS = "robots"
    TRAP = "trap"


class Reason(StrEnum):
    """A reading stores the name of one, and a run's list its words."""

    SCRIPTED = "its markup sends a form, or asks before it goes on"
    LABEL = "its label or tooltip is an order"
    BUTTON = "it is drawn as a button"
    VERB = "its address has a word that acts"
    SYSTEM = "its address has a word that runs a system"
    PLATFORM = "its address is known to act"
    TOKEN = "it carries a one-time token"
    NO_VALUE = "it has a parameter with no value"
    UNKNOWN_ORDER = "it tells a script to do something other than show a page"
    SENT_BACK = "it, or a link like it, sent the reader back instead of giving a page"
    NOFOLLOW = "it is marked nofollow"
    VIEW = "it shows another page in another form"
    ROBOTS = "the site's robots.txt bars it"
    TRAP = "its address keeps growing"

    @property
    def kind(self) -> Passed:
        return Passed.__members__.get(self.name, Passed.ACTION)
