"""Slowing down when a server is in trouble."""

from email.utils import mktime_tz, parsedate_tz

from sontra.crawl.fetch.fetcher import FetchFailure, FetchResponse
from sontra.crawl.policy.revisits import DAY

PARALLEL = 6
"""Requests at once to a host whose delay is 0."""
SHORT_WAIT = 10
"""A Retry-After of up to this many seconds is waited out. After a longer one, the host is left for later."""
_STRIKES = 6
_FIRST_PAUSE = 0.2
_HOST_TROUBLE = ("unreachable", "dns", "tls", "timeout")


class Backoff:
    """Trouble slows a host down and success speeds it up again. Too much trouble in a row closes it."""

    def __init__(self) -> None:
        self.ready_at = 0.0
        self.asked_until = 0.0
        """Set by a Retry-After that is too long to wait out."""
        self._pause = 0.0
        self._strikes = 0
        self._struck_at = 0.0

    @property
    def slowed(self) -> bool:
        return self._pause > 0

    @property
    def gave_up(self) -> bool:
        return self._strikes >= _STRIKES or bool(self.asked_until)

    def record(self, result: FetchResponse | FetchFailure, started: float, ended: float) -> None:
        overloaded = isinstance(result, FetchResponse) and result.status in (429, 503)
        troubled = result.cause in _HOST_TROUBLE if isinstance(result, FetchFailure) else result.status in (502, 504)
        if not (overloaded or troubled) and ended < self._struck_at:
            # It came before the trouble and has only been read since, so it shows no recovery.
            return
        if not (overloaded or troubled):
            self._strikes = 0
            self._pause = self._pause * 0.7 if self._pause > _FIRST_PAUSE / 4 else 0
        elif started >= self._struck_at:
            # Requests that were already on their way when one failed tell nothing new.
            self._strikes += 1
            self._struck_at = ended
            self._pause = min(max(2 * self._pause, _FIRST_PAUSE), SHORT_WAIT) if overloaded else self._pause
        asked = retry_after(result, ended)
        if asked is not None and asked > SHORT_WAIT:
            self.asked_until = ended + asked
        self.ready_at = max(self.ready_at, ended + max(self._pause, asked or 0))


def invites_retry(result: FetchResponse | FetchFailure, now: float) -> bool:
    return isinstance(result, FetchResponse) and (result.status == 429 or retry_after(result, now) is not None)


def retry_after(result: FetchResponse | FetchFailure, now: float) -> float | None:
    """The seconds that an overloaded server asks for, up to a day."""
    if isinstance(result, FetchFailure) or result.status not in (429, 503):
        return None
    value = result.headers.get("retry-after", "").strip()
    if value.isascii() and value.isdigit():
        return min(float(value), DAY)
    until = _time_of(value)
    # A date is by the server's clock, which its Date header shows.
    return None if until is None else min(max(until - (_time_of(result.headers.get("date", "")) or now), 0), DAY)


def _time_of(date: str) -> float | None:
    parsed = parsedate_tz(date)
    return mktime_tz(parsed) if parsed and parsed[0] < 10_000 else None
