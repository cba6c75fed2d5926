"""Noise in a link's target: campaign parameters, cache-busters, signatures and tokens."""

import re

from webmon.content.blocks import TARGET
from webmon.content.urls import identity, without_parameters, without_tracking
from webmon.diff.words import Span, Swap
from webmon.noise.rule import Evidence, Mark, Rule

_BUSTER = re.compile(r"(_|cb|cache_?bust(er)?|no_?cache|rand(om)?|rnd)=", re.IGNORECASE)
# On a link these may name a video or an edition of a document, so they count on images only.
_IMAGE_BUSTER = re.compile(r"(v|ver|version|t|ts|timestamp|itok)=|[0-9a-f]{6,}$", re.IGNORECASE)
_IMAGE = re.compile(r"[^?]*\.(png|jpe?g|gif|svg|webp|avif|ico)\?", re.IGNORECASE)
_FINGERPRINT = re.compile(r"(?<=[a-z])[.-](?=\d*[a-f])[0-9a-f]{8,}(?=\.(png|jpe?g|gif|svg|webp|avif|ico)$)")
_AZURE_SIGNATURE = re.compile(r"(sig|s[etv]|sk[a-z]+)=")
_SIGNATURE = re.compile(
    r"(x-(amz|goog)-[\w-]+|signature|expires|key-pair-id|_?(wp)?nonce|csrf[\w-]*|xsrf[\w-]*|sesskey|sectok"
    r"|authenticity_token|form_key)=",
    re.IGNORECASE,
)
_ORDER = re.compile(r"[?&](action|do|task|mode)=|log[_-]?out", re.IGNORECASE)
_TOKEN = re.compile(r"\w*token=", re.IGNORECASE)


def _find(old: str, new: str, evidence: Evidence) -> list[Mark]:
    marks = []
    old_targets, new_targets = list(TARGET.finditer(old)), list(TARGET.finditer(new))
    if len(old_targets) == len(new_targets):
        for was, now in zip(old_targets, new_targets, strict=True):
            if was[0] != now[0] and (reason := _why_alike(was[0][1:-1], now[0][1:-1])):
                marks.append(Mark(Swap(Span(*was.span()), Span(*now.span())), reason))
    return marks


def _why_alike(old: str, new: str) -> str:
    (old, _, old_fragment), (new, _, new_fragment) = old.partition("#"), new.partition("#")
    if old_fragment != new_fragment:
        return ""
    old, new = identity(old), identity(new)
    if old == new:
        return "the order of a link's parameters"
    old, new = without_tracking(old), without_tracking(new)
    if old == new:
        return "a campaign parameter"
    rules = [(_BUSTER, "a cache-buster"), (_SIGNATURE, "a signature or token in a link")]
    if _FINGERPRINT.sub("", old) == _FINGERPRINT.sub("", new):
        return "a cache-buster"
    if "sig=" in old and "sig=" in new:
        rules.append((_AZURE_SIGNATURE, rules[-1][1]))
    if _ORDER.search(old):  # elsewhere a token may name a shared document
        rules.append((_TOKEN, "a signature or token in a link"))
    if _IMAGE.match(old) or _IMAGE.match(new):
        rules.append((_IMAGE_BUSTER, "a cache-buster"))
    for pattern, reason in rules:
        old, new = without_parameters(old, pattern), without_parameters(new, pattern)
        if old == new:
            return reason
    return ""


RULE = Rule(_find, applies_to_picked=True)
