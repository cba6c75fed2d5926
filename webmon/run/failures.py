"""The ways in which webmon itself ends a request."""

from scrapy.exceptions import IgnoreRequest

BARRED = "robots.txt bars this page"


class Refusal(IgnoreRequest):
    """webmon itself declined to make or finish a request. The message says why."""


class Barred(Refusal):
    def __init__(self) -> None:
        super().__init__(BARRED)


class PutOff(IgnoreRequest):
    """The page is to be asked for at the end of the run, and no sooner than in `seconds`."""

    def __init__(self, seconds: float = 0) -> None:
        super().__init__("put off")
        self.seconds = seconds
