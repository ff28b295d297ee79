"""Addresses of pages and sites, each in one spelling."""

import hashlib
from contextlib import suppress
from functools import cache, lru_cache
from urllib.parse import urlsplit

import idna
from publicsuffixlist import PublicSuffixList

from weir_stream import limits

# DNS carries no longer name (RFC 1035), and Punycode takes quadratic time.
_LONGEST_HOST = 255


@lru_cache(maxsize=4096)
def canonical_host(host: str) -> str:
    """The host as DNS sees it.

    Browsers map a name by UTS #46 and encode what results (URL Standard, section 3.3). They do not hold it
    to IDNA 2008, which forbids emoji, underscores and a hyphen at a label's end.

    >>> canonical_host("Bücher.EXAMPLE.com.")
    'xn--bcher-kva.example.com'
    >>> canonical_host("Faß.de"), canonical_host("☃.net"), canonical_host("ü_-.example")
    ('xn--fa-hia.de', 'xn--n3h.net', 'xn--_--wka.example')
    """
    host = host.strip().strip("[]")
    if not host.isascii() and len(host) <= _LONGEST_HOST:
        with suppress(idna.IDNAError):
            labels = idna.uts46_remap(host, std3_rules=False).split(".")
            host = ".".join(
                each if each.isascii() else f"xn--{each.encode('punycode').decode()}" for each in labels
            )
    return host.lower().rstrip(".")


def host_of(url: str) -> str:
    """The canonical host of an address, or "" if it has none."""
    # Only the start is remembered, here and by `urlsplit`.
    return _host_at("/".join(url.split("/", 3)[:3]))


@lru_cache(maxsize=128)
def _host_at(start: str) -> str:
    try:
        return canonical_host(urlsplit(start).hostname or "")
    except ValueError:
        return ""


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def site_of(host: str) -> str:
    """The name that one owner registered.

    >>> site_of("news.example.co.uk"), site_of("ann.github.io"), site_of("192.0.2.1")
    ('example.co.uk', 'ann.github.io', '192.0.2.1')
    """
    if ":" in host or host.rpartition(".")[2].isdigit():
        return host
    return str(_suffixes().privatesuffix(host) or host)


def with_parents(host: str) -> list[str]:
    """The host and each domain above it, most specific first.

    >>> with_parents("a.example.com")
    ['a.example.com', 'example.com', 'com']
    """
    names = [host]
    while host := host.partition(".")[2]:
        names.append(host)
    return names


def storable(url: str) -> str:
    """The address without what may be secret: password, query, path parameters and fragment.

    >>> storable("https://ann:pw@example.com/cart;jsessionid=7?card=1#pay")
    'https://example.com/cart'
    """
    scheme, separator, rest = url.partition("#")[0].partition("?")[0].partition("://")
    authority, slash, path = rest.partition("/")
    kept = scheme + separator + authority.rpartition("@")[2] + slash + path.partition(";")[0]
    return kept[: limits.URL_CHARS]


def page_key(url: str) -> str:
    """A digest that tells pages apart, by their query too, without holding it.

    >>> page_key("http://EXAMPLE.com:80#top") == page_key("https://example.com/")
    True
    >>> page_key("https://example.com/watch?v=1") == page_key("https://example.com/watch?v=2")
    False
    """
    scheme, separator, rest = url.partition("#")[0].partition("://")
    place, _, query = (rest if separator else scheme).partition("?")
    authority, _, path = place.partition("/")
    name = f"{_server(authority)}/{path}?{query}"
    return hashlib.blake2b(name.encode(errors="replace"), digest_size=12).hexdigest()


@lru_cache(maxsize=4096)
def _server(authority: str) -> str:
    try:
        parts = urlsplit(f"//{authority}")
        return f"{canonical_host(parts.hostname or '')}:{'' if parts.port in (None, 80, 443) else parts.port}"
    except ValueError:
        return authority
