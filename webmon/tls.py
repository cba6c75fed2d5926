import ssl
from functools import cache
from pathlib import Path

import certifi

from webmon.errors import WebmonError


@cache
def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if not context.get_ca_certs():
        context.load_verify_locations(certifi.where())
    if ca_file:
        try:
            context.load_verify_locations(ca_file)
        except OSError as error:
            raise WebmonError(f"WEBMON_CA_FILE {ca_file} is not a readable PEM file: {error.strerror}.") from None
    return context
