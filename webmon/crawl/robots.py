from protego import Protego

_LONGEST = 512_000  # bytes read; the floor that RFC 9309 sets


def parse_robots(body: bytes) -> Protego:
    return Protego.parse(body[:_LONGEST].decode("utf-8-sig", errors="replace"))
