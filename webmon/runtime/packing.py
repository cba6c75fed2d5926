"""Compression for what is stored or kept aside."""

import sys

from webmon.errors import Damaged

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_COMPRESSOR = zstd.ZstdCompressor()  # making one costs more than packing a small page; it has its own lock


def pack(data: bytes) -> bytes:
    return _COMPRESSOR.compress(data, _COMPRESSOR.FLUSH_FRAME) if data else b""


def unpack(data: bytes) -> bytes:
    try:
        unpacker = zstd.ZstdDecompressor()  # `zstd.decompress` takes twice as long for a little
        whole = unpacker.decompress(data) if data else b""
    except (zstd.ZstdError, TypeError):
        raise Damaged from None
    if data and (unpacker.unused_data or not unpacker.eof):
        raise Damaged
    return whole
