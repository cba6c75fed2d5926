"""Which certificates are trusted, and which TLS is spoken: what browsers and curl accept."""

import ssl
from functools import lru_cache
from pathlib import Path

import certifi

from webmon.errors import WebmonError

# Python's own list leaves out RSA key exchange and SHA-1 MACs, which older servers have nothing but.
_CIPHERS = "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:DHE+AES:DHE+CHACHA20:RSA+AESGCM:RSA+AES:!aNULL:!aDSS:!PSK"
_LEGACY_SERVER_CONNECT = 0x4  # servers without RFC 5746; ssl names it from Python 3.12


@lru_cache(maxsize=64)
def tls_context(ca_file: Path | None, issuers: tuple[bytes, ...] = (), with_dhe: bool = True) -> ssl.SSLContext:
    """`issuers` are intermediate certificates, as DER, that have been found to lead to a trusted one."""
    context = ssl.create_default_context()
    context.set_ciphers(_CIPHERS if with_dhe else f"{_CIPHERS}:!DHE")
    context.options |= _LEGACY_SERVER_CONNECT
    # Python 3.13 changed both of these flags. With the second, an intermediate in the CA file is enough.
    context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
    if not context.get_ca_certs():
        context.load_verify_locations(certifi.where())
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise WebmonError(f"WEBMON_CA_FILE {ca_file} is not a readable PEM file: {error.strerror}.") from None
    if issuers:
        context.load_verify_locations(cadata=b"".join(issuers))
    return context


@lru_cache(maxsize=1)
def unverified_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    return context
