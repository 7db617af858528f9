"""Reads ARM's answers: tells a body from an absence or a failure, and follows a list from page to page."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from azdrift.model.documents import DocumentError, Json, JsonObject, TooLarge, member, objects, parse_values
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.retries import retry_after

# A 404 with one of these codes is about our call or our rights, and says nothing about the resource.
_NOT_ABOUT_THE_RESOURCE = re.compile(
    r"subscription|invalid|registered|registration|apiversion|tenant|authoriz|nothttp|nohttp", re.IGNORECASE
)
# These codes have such a word in them, and yet say that a SQL server or another named resource is absent.
_ABOUT_THE_RESOURCE = re.compile(
    r"SubscriptionDoesNotHaveServer|ServerNotInSubscription\w*"
    r"|\w*(?:Assignment|Definition|Rule|EventSubscription)NotFound"
)
# A resource, a list, a query's rows or an exported template has one of these. A gateway's message has none.
_ARM_MEMBERS = frozenset(("id", "name", "properties", "value", "nextlink", "data", "template"))
_READ_ONLY = ("ScopeLocked", "ReadOnlyDisabledSubscription")
_HINTS = {
    401: "; the credential is not valid for this subscription's tenant",
    403: "; this identity lacks a role",
}

MAX_PAGES = 1000
MAX_ITEMS = 500_000


def interpret(status: int, headers: Mapping[str, str], content: bytes) -> JsonObject | None:
    """Returns the body, or None if the resource is absent. A ReadFailed holds only the status and code."""
    try:
        body = parse_values(content)
    except DocumentError as error:
        if status == 200 and isinstance(error, TooLarge):
            raise ReadFailed(f"Azure's answer {error}") from None
        body = None
    if status == 200:
        return require_arm_body(body)
    code = member(member(body, "error") or body, "code")
    code = code if isinstance(code, str) and re.fullmatch(r"[\w.]{1,80}", code) else ""
    # A proxy's or a captive portal's 404 is a web page. ARM's is JSON, or at worst empty.
    from_arm = isinstance(body, dict) or not content.strip()
    is_about_it = _ABOUT_THE_RESOURCE.fullmatch(code) or not _NOT_ABOUT_THE_RESOURCE.search(code)
    if status == 404 and from_arm and is_about_it:
        return None
    failure = failure_for(status, code, retry_after(headers.get("Retry-After")))
    if status in (400, 404):
        failure.api_versions = _offered_versions(str(member(member(body, "error") or body, "message")))
    raise failure


def _offered_versions(message: str) -> tuple[str, ...]:
    listed = re.search(r"supported (?:api[- ])?versions are:? '([^']*)'", message.lower())
    return tuple(re.findall(r"\d{4}-\d\d-\d\d(?:-[a-z\d.]{1,30})?", listed[1])) if listed else ()


def require_arm_body(body: Json) -> JsonObject:
    if not (isinstance(body, dict) and body):
        raise ReadFailed("Azure answered 200 without a JSON object", transient=True)
    if _ARM_MEMBERS.isdisjoint(name.lower() for name in body):
        raise ReadFailed("Azure answered 200 with a body that is not ARM's", transient=True)
    return body


def failure_for(status: int, code: str, wait: float = 0.0) -> ReadFailed:
    reason = f"Azure answered {status} {code}".rstrip() + _HINTS.get(status, "")
    if status == 403 or (status == 409 and code in _READ_ONLY):
        return Refused(reason, status=status)
    return ReadFailed(
        reason, transient=status in (408, 429) or status >= 500, retry_after=wait, status=status
    )


def paged(
    page: JsonObject | None, items: str, next_page: str, follow: Callable[[str], JsonObject | None]
) -> Iterator[Sequence[JsonObject]]:
    """Yields each page's items, fetching as it goes. `items` and `next_page` name members of a page."""
    followed: set[str] = set()
    while True:
        yield objects(member(page, items))
        if not (link := str(member(page, next_page) or "")):
            return
        if link in followed:
            raise ReadFailed("a list's pages go round in a circle")
        followed.add(link)
        if len(followed) == MAX_PAGES:
            raise ReadFailed(f"a list went on for more than {MAX_PAGES} pages")
        page = follow(link)


def gathered(pages: Iterable[Sequence[JsonObject]]) -> list[JsonObject]:
    items: list[JsonObject] = []
    for page in pages:
        items += page
        if len(items) > MAX_ITEMS:
            raise ReadFailed(f"a list went on for more than {MAX_ITEMS:,} items")
    return items
