"""Finds the intermediate certificates that a server leaves out, at the address in its certificate, as browsers do."""

import ssl
import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cryptography import x509
from cryptography.hazmat.primitives.serialization import pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL import crypto

_MOST_FETCHES = 4


async def missing_issuers(
    leaf: bytes, trusted: ssl.SSLContext, fetch: Callable[[str], Awaitable[bytes]]
) -> tuple[bytes, ...]:
    """The certificates between `leaf` and a trusted one, as DER; none if there is no such chain.

    What is fetched could come from anyone, so it counts only as a link of a chain that OpenSSL has verified.
    """
    store = crypto.X509Store()
    store.set_flags(crypto.X509StoreFlags.PARTIAL_CHAIN)
    for root in trusted.get_ca_certs(binary_form=True):
        store.add_cert(crypto.load_certificate(crypto.FILETYPE_ASN1, root))
    server = crypto.load_certificate(crypto.FILETYPE_ASN1, leaf)
    addresses, found = _issuer_addresses(_certificates(leaf)), list[crypto.X509]()
    for _ in range(_MOST_FETCHES):
        if not addresses:
            break
        fetched = _certificates(await fetch(addresses.pop(0)))
        addresses += _issuer_addresses(fetched)
        found += map(crypto.X509.from_cryptography, fetched)
        with suppress(crypto.X509StoreContextError):
            chain = crypto.X509StoreContext(store, server, found).get_verified_chain()
            return tuple(crypto.dump_certificate(crypto.FILETYPE_ASN1, each) for each in chain[1:-1])
    return ()


def _certificates(data: bytes) -> list[x509.Certificate]:
    """Authorities publish DER, PKCS #7 or PEM."""
    loaders: list[Callable[[bytes], list[x509.Certificate]]] = [
        lambda der: [x509.load_der_x509_certificate(der)],
        pkcs7.load_der_pkcs7_certificates,
        x509.load_pem_x509_certificates,
    ]
    for load in loaders:
        with suppress(ValueError, x509.InvalidVersion), warnings.catch_warnings(action="ignore"):
            return load(data)
    return []


def _issuer_addresses(certificates: list[x509.Certificate]) -> list[str]:
    addresses = []
    for certificate in certificates:
        with suppress(x509.ExtensionNotFound, x509.DuplicateExtension, ValueError):
            addresses += [
                each.access_location.value
                for each in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
                if each.access_method == AuthorityInformationAccessOID.CA_ISSUERS
                and isinstance(each.access_location, x509.UniformResourceIdentifier)
            ]
    return [address for address in addresses if address.startswith("http://")]
