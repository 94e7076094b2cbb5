"""Read every row of one ArcGIS REST layer, or fail."""

from collections.abc import Callable
from typing import Any

import requests
import tenacity

from table_io import web
from table_io.addresses import public_url
from table_io.errors import CannotRun
from table_io.printable import printable

PAGE_SIZE = 2_000
_PAGES_WITHOUT_PROGRESS = 10

Json = dict[str, Any]


class _PassingFault(Exception):
    """A fault that hides behind HTTP 200, so that the session's own retries cannot see it."""

    def __init__(self, problem: str, retry_after: str = "") -> None:
        super().__init__(problem)
        self.wait = (
            min(int(retry_after), web.LONGEST_WAIT_SECONDS) if retry_after.isdecimal() else 0
        )


def fetch_layer(url: str, where: str, progress: Callable[[int, int], None]) -> list[Json]:
    """The features that match, as Esri JSON in EPSG:4326.

    Esri JSON is asked for throughout, because layers with M values may refuse GeoJSON.
    """
    with web.open_session() as session:

        def ask(**parameters: str | int) -> Json:
            query = {"f": "json", "where": where, **parameters}
            return _retrying()(_ask, session, url, query)

        try:
            for _ in range(2):  # The layer can be republished between two pages.
                expected = ask(returnCountOnly="true")["count"]
                features = _pages(ask, expected, progress)
                if len(features) == expected:
                    return features
            problem = f"it counts {expected:,} rows but gave {len(features):,}"
        except _PassingFault as fault:
            problem = str(fault)
        except (AttributeError, KeyError, TypeError, ValueError) as oddity:
            problem = f"its answer is not that of an ArcGIS layer ({oddity})"
    raise _failure(url, problem)


def _pages(
    ask: Callable[..., Json], expected: int, progress: Callable[[int, int], None]
) -> list[Json]:
    found: dict[int, Json] = {}
    offset = stride = idle = 0
    while idle < _PAGES_WITHOUT_PROGRESS and len(found) <= expected:
        page = ask(
            outFields="*",
            outSR=4326,
            orderByFields="OBJECTID",
            resultOffset=offset,
            resultRecordCount=PAGE_SIZE,
        )
        _require_degrees(page)
        before, rows = len(found), page["features"]
        found.update((_object_id(feature), feature) for feature in rows)
        progress(len(found), expected)
        if not page.get("exceededTransferLimit"):
            break
        idle = 0 if len(found) > before else idle + 1
        stride = max(stride, len(rows))
        # An empty page is a hiccup or a stretch with no matches: ask again, then step over it.
        offset += len(rows) or ((stride or PAGE_SIZE) if idle > 2 else 0)
    return list(found.values())


def _object_id(feature: Json) -> int:
    return int({name.upper(): value for name, value in feature["attributes"].items()}["OBJECTID"])


def _require_degrees(page: Json) -> None:
    if (code := (page.get("spatialReference") or {}).get("wkid", 4326)) != 4326:
        raise _PassingFault(f"it answered in coordinate system {code}, not 4326")


def _ask(session: requests.Session, url: str, query: dict[str, str | int]) -> Json:
    address, _, own_query = url.partition("?")
    try:
        response = session.get(
            f"{address.rstrip('/')}/query?{own_query}",
            params=query,
            timeout=web.TIMEOUT,
            stream=True,
        )
    except requests.RequestException as error:
        raise _failure(url, web.why_unreachable(error)) from None
    with response:
        if response.status_code != 200:
            raise _failure(url, f"HTTP {response.status_code} {response.reason}")
        try:
            answer: Json = response.json()
        except requests.RequestException:
            raise _PassingFault("its answer was cut short or is not JSON") from None
    if fault := answer.get("error"):
        details = [fault.get("message"), *(fault.get("details") or [])]
        problem = f"error {fault.get('code')}: {' '.join(map(str, details))}"
        # The service gives 400 for its own timeouts too, so any error is worth another try.
        raise _PassingFault(problem, response.headers.get("Retry-After", ""))
    return answer


def _retrying() -> tenacity.Retrying:
    def wait(state: tenacity.RetryCallState) -> float:
        fault = state.outcome and state.outcome.exception()
        return max(tenacity.wait_exponential(web.BACKOFF_SECONDS)(state), getattr(fault, "wait", 0))

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_PassingFault),
        stop=tenacity.stop_after_attempt(1 + web.RETRIES),
        wait=wait,
        reraise=True,
    )


def _failure(url: str, problem: str) -> CannotRun:
    return CannotRun(f"could not fetch {public_url(url)}: {printable(problem)}")
