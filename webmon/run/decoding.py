"""Undoes Content-Encoding. Unlike aiohttp's and Scrapy's decoders, these notice a stream that was cut off."""

import struct
import zlib
from contextlib import suppress
from typing import Any

import brotli
from scrapy.exceptions import DownloadFailedError

from webmon.runtime.packing import zstd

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
        finished = stream.eof or (encoding != "zstd" and not bare and _lacks_only_its_checksum(stream, piece, magic))
        pieces.append(_checked(piece, finished, limit))
        data, limit = stream.unused_data, limit - len(piece)
    return b"".join(pieces)


def _lacks_only_its_checksum(stream: Any, output: bytes, magic: bytes) -> bool:
    """Some servers drop the last bytes. The content is whole if the right checksum would end the stream."""
    if magic == b"\x1f\x8b":
        trailer = struct.pack("<II", zlib.crc32(output), len(output) % 2**32)
    else:
        trailer = struct.pack(">I", zlib.adler32(output))
    for at in range(len(trailer)):
        trial = stream.copy()
        with suppress(zlib.error):
            if not trial.decompress(trailer[at:], 1) and trial.eof:
                return True
    return False


def _checked(output: bytes, finished: bool, limit: int) -> bytes:
    if not finished and len(output) < limit:
        raise DownloadFailedError(CUT_OFF)
    return output
