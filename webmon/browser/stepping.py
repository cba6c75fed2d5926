"""Takes a run's steps in a tab."""

import asyncio
import re
import time
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Locator, Page

from webmon.browser import scripts
from webmon.browser.tab import Kept, Tab
from webmon.crawl.auth.steps import Step
from webmon.run.failures import Refusal

_PATIENCE = 15  # seconds for each step
_LONGEST_WAIT = 60


async def take_steps(tab: Tab, steps: tuple[Step, ...], timeout: float) -> Kept:
    await tab.settle()
    for step in steps:
        try:
            async with asyncio.timeout(timeout + _LONGEST_WAIT if timeout else None):
                await _take(tab.page, step)
        except TimeoutError:
            raise Refusal(f"{step} failed: the page stopped answering") from None
        except PlaywrightError as error:
            raise Refusal(f"{step} failed: {_why(error.message, step)}") from None
        if step.verb != "fill":
            await tab.settle()
    origin, session = await tab.page.evaluate(scripts.STORAGE)
    typed = [step.filled_in(step.value) for step in steps if step.verb == "fill" and "${" in step.value]
    return Kept(await tab.page.context.storage_state(indexed_db=True), {origin: session}, typed)


async def _take(page: Page, step: Step) -> None:
    target, value, patience = step.filled_in(step.target), step.filled_in(step.value), _PATIENCE * 1_000
    if step.verb == "press":
        await page.keyboard.press(target)
    elif step.verb == "wait" and re.fullmatch(r"\d+(\.\d+)? ?s?", target):
        await asyncio.sleep(min(_LONGEST_WAIT, float(target.rstrip(" s"))))
    elif (found := await _visible(page, target)) is None:
        raise Refusal(f"{step} failed: nothing that can be seen matched it within {_PATIENCE} s")
    elif step.verb == "click":
        await found.click(timeout=patience)
    elif step.verb == "fill":
        await found.fill(value, timeout=patience)
    elif step.verb == "select":
        await found.select_option(value, timeout=patience)


async def _visible(page: Page, selector: str) -> Locator | None:
    """It may be in a frame, as many consent dialogs are."""
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        for frame in page.frames:
            found = frame.locator(selector).filter(visible=True).first
            try:
                if await found.count():
                    return found
            except PlaywrightError as error:
                if re.search("pars|selector|engine", error.message):
                    raise
        with suppress(PlaywrightError):
            await page.wait_for_timeout(100)
    return None


def _why(message: str, step: Step) -> str:
    """Playwright's own message may quote what was typed."""
    if "Unknown key" in message:
        return "there is no such key"
    if re.search("while parsing|not a valid|Unknown engine", message):
        return "that is not a selector"
    if "did not find some options" in message:
        return "the list has no such choice"
    return f"what it matched could not be {'clicked' if step.verb == 'click' else 'filled in'}; it may be covered, or disabled"
