"""Failures that a story asks for, and rate limits."""
import dataclasses
import math
import time

from .app import Refusal


@dataclasses.dataclass
class Fault:
    operation: str
    status: int
    page: int
    path: str
    message: str
    times: float
    hits: int = 0


class Faults:
    def __init__(self):
        self.active = []
        self.limit = None
        self.limited_until = 0
        self.impatient = []
        # Bytes to replace in each reply, after it has been checked against the description.
        self.rewrites = {}

    def fail(self, operation, status, page=None, path="",
             message="A failure that the story asked for", times=math.inf):
        """Answers an operation with the status until `clear`, or that many `times`.

        `page` narrows that to one page, and `path` to the paths that hold this text.
        """
        self.active.append(Fault(operation, status, page, path, message, times))
        return self.active[-1]

    def clear(self):
        self.active = []
        self.limit = None

    def rate_limit(self, status, seconds, primary=False):
        """From the next request on. Those that come before it is over are kept in `impatient`.

        The primary limit says when it ends, and the secondary one how long to wait. The primary
        one is the installation's, so it does not count what the App asks with its JWT.
        """
        self.limit = (status, seconds, primary)
        self.limited_until = None

    def apply(self, request):
        self._apply_limit(request)
        page = int(request.query.get("page", 1))
        for fault in self.active:
            if (fault.operation == request.operation and fault.page in (None, page)
                    and fault.path in request.path and fault.hits < fault.times):
                fault.hits += 1
                raise Refusal(fault.status, fault.message)

    def _apply_limit(self, request):
        if not self.limit:
            return
        status, seconds, primary = self.limit
        if primary and not request.token:
            return
        if self.limited_until is None:
            self.limited_until = (math.ceil(time.time()) if primary else time.time()) + seconds
        elif request.arrived < self.limited_until:
            self.impatient.append(request)
        else:
            return
        if primary:
            raise Refusal(status, "API rate limit exceeded",
                          {"x-ratelimit-remaining": 0, "x-ratelimit-reset": self.limited_until})
        raise Refusal(status, "You have exceeded a secondary rate limit", {"retry-after": seconds})
