"""Parses the URLs of Azure Storage and other remote stores, and describes their failures."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

from azdrift.model.errors import InputError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


class StoreFailed(InputError):
    """A remote store gave no usable answer. The message holds no credential, and never quotes a body."""

    def __init__(self, message: str, *, status: int = 0, transient: bool = False, hung: bool = False) -> None:
        super().__init__(message)
        self.status = status
        self.transient = transient or hung
        # It kept us waiting, so the next call is likely to wait too.
        self.hung = hung


def is_url(location: str) -> bool:
    return re.match(r"(?!file:)[a-z][\w+.-]+://", location, re.IGNORECASE) is not None


def refused_url(url: str, cause: str) -> InputError:
    """Makes an error that names only the URL's host, since the rest of it can be a credential."""
    scheme, found, rest = url.partition("://")
    if not (found and re.fullmatch(r"[\w+.-]+", scheme)):
        return InputError(f"a URL with no scheme: {cause}")
    host = re.split(r"[/?#;&=]", rest.partition("?")[0].rpartition("@")[2])[0]
    return InputError(f"{scheme}://{host}/…: {cause}")


def origin_of(url: str) -> str:
    """Returns a URL's normalised scheme, host and port.

    Refuses one that is unsafe to send a credential to.
    """
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port
    except ValueError:
        raise refused_url(url, "is not a valid URL") from None
    if "@" in parts.netloc:
        raise refused_url(url, "a user name or password in the URL is not supported")
    if not re.fullmatch(r"[a-z0-9._:-]+", host) or not url.isprintable():
        raise refused_url(url, "is not a valid URL")
    if parts.scheme != "https" and not (parts.scheme == "http" and host in LOOPBACK):
        raise refused_url(url, "must start with https://")
    default = port is None or port == {"https": 443, "http": 80}[parts.scheme]
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{'' if default else f':{port}'}"


@dataclass(frozen=True)
class StorageUrl:
    """A container or a queue, and maybe a blob's name, a prefix or a glob in it. As text it has no SAS."""

    # This is the URL up to the container. An emulator has the account in its path.
    account_url: str
    account: str
    container: str
    path: str = ""
    sas: str = field(default="", repr=False, compare=False)

    @classmethod
    def parse(cls, url: str) -> "StorageUrl":
        url = url.strip()
        origin, parts = origin_of(url), urlsplit(url)
        if re.search(r"(^|[&;/#]|%3f|%26)sig(=|%3d)", f"{parts.path}#{parts.fragment}", re.IGNORECASE):
            raise refused_url(url, "a SAS must follow a question mark")
        path, account = parts.path.removeprefix("/"), str(parts.hostname).partition(".")[0]
        if parts.hostname in LOOPBACK:
            account, _, path = path.partition("/")
            origin += f"/{account}"
        container, _, path = path.partition("/")
        if not re.fullmatch(r"\$?[a-z0-9][a-z0-9-]*", container):
            raise refused_url(url, "must go on with a container's or queue's name, in lower case")
        if parts.query and not re.search(r"(^|&)sig=", parts.query):
            raise refused_url(url, "what follows the question mark is no SAS; in a name, write ? as %3F")
        if re.search(r"(^|&)(snapshot|versionid)=", parts.query, re.IGNORECASE):
            raise refused_url(url, "names a snapshot or a version; name the blob itself")
        return cls(origin, account, container, unquote(path), parts.query)

    @property
    def host(self) -> str:
        return str(urlsplit(self.account_url).hostname)

    @property
    def canonical(self) -> str:
        return f"{self.account_url}/{self.container}/{quote(self.path, safe='/:')}"

    def __str__(self) -> str:
        return f"{self.account_url}/{self.container}" + (f"/{self.path}" if self.path else "")


@dataclass(frozen=True, slots=True)
class Blob:
    name: str
    etag: str
    size: int
    modified_at: float
    leased: bool
    # The names are in lower case.
    metadata: dict[str, str] = field(repr=False)
