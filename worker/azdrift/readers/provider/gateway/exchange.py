"""Answers the calls that the provider makes for one resource, and keeps what they showed."""

import contextvars
import threading

from azdrift.arm.relay import Answer, Request, answer_with
from azdrift.model.documents import JsonObject, member
from azdrift.model.errors import ReadFailed, Refused
from azdrift.model.ids import ResourceId
from azdrift.readers.provider.gateway.actions import EVERYTHING, action_of
from azdrift.readers.sources import Reading

# The provider crashes on some key listings unless these members are there.
NO_KEYS = answer_with({"primaryKey": "", "secondaryKey": "", "passwords": [], "properties": {}})
# The provider would retry most other statuses for minutes, where azdrift has its own schedule for that.
STOPPED = Answer(400, b'{"error": {"code": "StoppedByAzdrift", "message": "The gateway gave no answer."}}')


class Exchange:
    """Answers one read's calls in the context of the check's thread, so that they count as the check's."""

    def __init__(self, reading: Reading, target: ResourceId, subscription: str) -> None:
        self.reading, self.target, self.subscription = reading, target, subscription
        # What Azure answered, in the order of the calls.
        self.answers: dict[Request, Answer] = {}
        # What the provider was told, which includes the gateway's own answers.
        self.given: dict[Request, Answer] = {}
        # Why attributes were not read, by dotted path.
        self.unread: dict[str, str] = {}
        # The dotted paths of the attributes whose secret values Azure gave out.
        self.disclosed: list[str] = []
        # Whether the gateway answered any call itself.
        self.withheld = False
        # Set when the provider read from Azure directly, so that nothing was seen here.
        self.is_bypassed = False
        # This ends the read, whatever the provider makes of the error that it is given.
        self.failure: Exception | None = None
        # This is held while a call is being answered.
        self.lock = threading.Lock()
        self._context = contextvars.copy_context()

    @property
    def own(self) -> Answer | None:
        """Returns Azure's answer about the resource itself, if the provider asked for it."""
        return next((answer for request, answer in self.answers.items() if self._is_own(request)), None)

    @property
    def bodies(self) -> dict[str, JsonObject]:
        """Returns the bodies that the provider was given, by lower-cased path."""
        return {request.key: answer.body for request, answer in self.answers.items() if answer.body}

    def answer(self, request: Request) -> Answer:
        with self.lock:
            if self.failure is None:
                try:
                    self.given[request] = self._context.run(self._answer, request)
                    return self.given[request]
                except Exception as error:
                    self.failure = error
            return STOPPED

    def _answer(self, request: Request) -> Answer:
        action, name = action_of(request.method, request.key), request.path.rpartition("/")[2][:60]
        if action is None and request.method not in ("GET", "HEAD"):
            raise ReadFailed(f"the provider's read needs a call that may write ({request.method} {name})")
        if action and action.is_in_body and (properties := self._properties_behind(request)):
            return answer_with(properties)
        if action and not action.is_forwarded:
            return self._withhold(action.attributes, "Azure shows it only together with access keys")
        answer = self.answers[request] = self.reading.relay(request)
        if action and isinstance(answer.failure, Refused) and EVERYTHING not in action.attributes:
            name = "/".join(request.path.split("/")[-2:]) if name == "list" else name
            return self._withhold(action.attributes, f"it needs the action {name}, and {answer.failure}")
        if self._is_own(request):
            answer.require_resource()
        if action and answer.body:
            self.disclosed += action.attributes
        return answer

    def _properties_behind(self, request: Request) -> JsonObject | None:
        read = Request("GET", request.path.rpartition("/")[0], request.query)
        properties = member(self.reading.relay(read).body, "properties")
        return properties if isinstance(properties, dict) else None

    def _withhold(self, attributes: tuple[str, ...], reason: str) -> Answer:
        self.withheld = True
        self.unread |= dict.fromkeys(attributes, reason)
        return NO_KEYS

    def _is_own(self, request: Request) -> bool:
        return request.method in ("GET", "HEAD") and request.key == self.target.key
