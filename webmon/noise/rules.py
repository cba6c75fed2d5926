"""The noise rules. To add one, write a module with a RULE, and name it here."""

from webmon.noise import ages, clock, link_tokens, render_times

RULES = (link_tokens.RULE, render_times.RULE, clock.RULE, ages.RULE)
