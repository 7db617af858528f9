"""Downloads the provider by Terraform's registry protocol. Only `azdrift provider install` calls this."""

import hashlib
import io
import re
import shutil
import stat
import tempfile
import zipfile
import zlib
from pathlib import Path
from ssl import SSLContext
from typing import IO, Any
from urllib.parse import urljoin, urlsplit

from azdrift.http_client import HttpFailed, Limits, Session
from azdrift.model.documents import DocumentError, member, objects, parse_json
from azdrift.model.errors import InputError
from azdrift.readers.provider.process.finding import (
    LOCK_FILE,
    NAME,
    VERSION,
    ProviderPin,
    this_platform,
    version_order,
)

MAX_DOCUMENT_BYTES = 16 * 2**20
MAX_PROGRAM_BYTES = 2 * 2**30
MAX_REDIRECTS = 20

_HOST = re.compile(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?(:\d{1,5})?")


def install(
    registry: str, version: str | None, folder: Path, lock: ProviderPin | None, tls: SSLContext
) -> Path:
    """Installs a version, or else the newest, in Terraform's layout under `folder`, and returns its path."""
    registry = registry.lower().removeprefix("https://").rstrip("/")
    if not _HOST.fullmatch(registry):
        raise InputError("--registry: must be a host name, with a port if it needs one")
    if version is not None and not re.fullmatch(VERSION, version := version.removeprefix("v")):
        raise InputError(f"{version!r} is not a version; give one such as 4.74.0")

    def program(version: str) -> Path:
        return folder / registry / "hashicorp" / "azurerm" / version / this_platform() / f"{NAME}_v{version}"

    if version and program(version).is_file():
        return program(version)
    try:
        base = _discover(tls, registry)
        version = version or _newest(tls, base)
        if not program(version).is_file():
            # Another registry's build of the same version has other checksums.
            pinned = lock.checksums if lock and lock[:2] == (registry, version) else frozenset()
            _download(tls, base, version, pinned, program(version))
    except ValueError:
        raise InputError("the registry's address, or one that it gave, is not a URL") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    return program(version)


def _discover(tls: SSLContext, registry: str) -> str:
    url = f"https://{registry}/.well-known/terraform.json"
    missing = f"{registry} is not a provider registry"
    service = member(_document(tls, url, missing), "providers.v1")
    if not isinstance(service, str):
        raise InputError(missing)
    return f"{urljoin(url, service).rstrip('/')}/hashicorp/azurerm"


def _newest(tls: SSLContext, base: str) -> str:
    missing = f"the registry has no release of azurerm for {this_platform()}"
    releases = [
        str(member(release, "version"))
        for release in objects(member(_document(tls, f"{base}/versions", missing), "versions"))
        if not (builds := objects(member(release, "platforms")))
        or this_platform() in (f"{member(build, 'os')}_{member(build, 'arch')}" for build in builds)
    ]
    if stable := [version for version in releases if re.fullmatch(r"\d+\.\d+\.\d+", version)]:
        return max(stable, key=version_order)
    raise InputError(missing)


def _download(tls: SSLContext, base: str, version: str, pinned: frozenset[str], program: Path) -> None:
    url = f"{base}/{version}/download/{this_platform().replace('_', '/', 1)}"
    package = _document(tls, url, f"the registry has no azurerm {version} for {this_platform()}")
    fields = [member(package, name) for name in ("filename", "download_url", "shasums_url", "shasum")]
    if not all(isinstance(field, str) and field for field in fields):
        raise InputError(f"the registry does not say where azurerm {version} and its checksum are")
    filename, archive_url, list_url, checksum = fields
    checksum = checksum.lower()
    listed = io.BytesIO()
    _fetch(tls, urljoin(url, list_url), listed, MAX_DOCUMENT_BYTES, "the release has no list of checksums")
    lines = listed.getvalue().decode(errors="replace").splitlines()
    if [checksum, filename] not in (line.replace("*", " ").split() for line in lines):
        raise InputError(f"the registry's checksum of azurerm {version} is not in the release's own list")
    if pinned and checksum not in pinned:
        raise InputError(f"the registry's checksum of azurerm {version} is not in {LOCK_FILE}")
    program.parent.mkdir(parents=True, exist_ok=True)
    # The download goes into a hidden folder beside the target, so the program appears whole or not at all.
    with tempfile.TemporaryDirectory(prefix=".download-", dir=program.parent) as scratch:
        draft = Path(scratch, "program")
        with Path(scratch, "archive").open("w+b") as archive:
            _fetch(tls, urljoin(url, archive_url), archive, MAX_PROGRAM_BYTES, "the archive is missing")
            archive.seek(0)
            if hashlib.file_digest(archive, "sha256").hexdigest() != checksum:
                raise InputError(f"the download of azurerm {version} does not match its checksum")
            _unpack(archive, draft)
        draft.chmod(0o755)
        draft.replace(program)


def _unpack(archive: IO[bytes], target: Path) -> None:
    """Copies out one member's bytes. No name, link or mode in the archive reaches the disk."""
    try:
        with zipfile.ZipFile(archive) as members:
            programs = [
                item
                for item in members.infolist()
                if re.fullmatch(rf"{NAME}[\w.-]*", item.filename)
                and not stat.S_ISLNK(item.external_attr >> 16)
            ]
            if len(programs) != 1:
                raise InputError(f"the archive does not hold exactly one {NAME}")
            # zipfile reads no more than the size that is declared.
            if programs[0].file_size > MAX_PROGRAM_BYTES:
                raise InputError(f"the archive unpacks to more than {MAX_PROGRAM_BYTES // 2**20} MiB")
            with members.open(programs[0]) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError("the download is not a zip archive that can be unpacked") from None


def _document(tls: SSLContext, url: str, missing: str) -> Any:
    content = io.BytesIO()
    _fetch(tls, url, content, MAX_DOCUMENT_BYTES, missing)
    try:
        return parse_json(content.getvalue())
    except DocumentError:
        raise InputError(f"{urlsplit(url).hostname} did not answer with JSON, as a registry would") from None


def _fetch(tls: SSLContext, url: str, into: IO[bytes], limit: int, missing: str) -> None:
    """Downloads a URL, following redirects. Errors name only the host, since the URL can be signed."""
    with Session(tls, Limits(limit, seconds=60, bytes_per_second=4096)) as session:
        for _ in range(MAX_REDIRECTS):
            host = urlsplit(url).hostname
            if urlsplit(url).scheme != "https":
                raise InputError(f"the registry points to {host} without HTTPS")
            try:
                with session.answer("GET", url, timeout=60) as response:
                    if response.status_code == 200:
                        into.writelines(response.iter_content(None))
                        return
            except HttpFailed as failure:
                raise InputError(f"{host}: {failure}") from None
            if not response.is_redirect:
                break
            url = urljoin(url, response.headers["Location"])
    raise InputError(missing if response.status_code == 404 else f"{host} answered {response.status_code}")
