"""Undoes Content-Encoding. Unlike aiohttp's and Scrapy's decoders, these notice a stream that was cut off."""

import zlib

import brotli
from scrapy.exceptions import DownloadFailedError

from webmon.store.rows import zstd

ACCEPTED = "gzip, deflate, br, zstd"
CUT_OFF = "the body was cut off or damaged"


def decoded(body: bytes, content_encoding: str, most: int) -> bytes:
    """Stops soon after `most` bytes, so the result may be longer than that and incomplete."""
    try:
        for encoding in reversed(content_encoding.lower().replace(",", " ").split()):
            if body and len(body) <= most:
                body = _undo(body, encoding, most + 1)
    except (zlib.error, brotli.error, zstd.ZstdError):
        raise DownloadFailedError(CUT_OFF) from None
    return body


def _undo(data: bytes, encoding: str, limit: int) -> bytes:
    if encoding == "br":
        decoder = brotli.Decompressor()
        whole: bytes = decoder.process(data, output_buffer_limit=limit)
        return _checked(whole, decoder.is_finished(), limit)
    if encoding not in ("gzip", "x-gzip", "deflate", "zstd"):
        return data
    bare = encoding == "deflate" and int.from_bytes(data[:2]) % 31 != 0  # some servers leave zlib's header out
    magic, pieces = data[:2], []
    while data.startswith(magic) and limit > 0:  # one stream may follow another
        stream = zstd.ZstdDecompressor() if encoding == "zstd" else zlib.decompressobj(-15 if bare else 47)
        piece = stream.decompress(data, limit)
        pieces.append(_checked(piece, stream.eof, limit))
        data, limit = stream.unused_data, limit - len(piece)
    return b"".join(pieces)


def _checked(output: bytes, finished: bool, limit: int) -> bytes:
    if not finished and len(output) < limit:
        raise DownloadFailedError(CUT_OFF)
    return output
