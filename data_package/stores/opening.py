"""Tell a path from a bucket or a web address, and open its store."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from data_package.stores.base import PathOrUrl, Store, Superseded, WritableStore, display_name
from data_package.stores.folder import FolderStore
from data_package.stores.web import WebStore
from ridescore_core import CannotRun, expand_home, is_web_address

T = TypeVar("T")

MAX_ATTEMPTS = 20
"""Each attempt that fails means that another publisher succeeded, so few are ever needed."""

_SCHEME = re.compile(r"\s*[a-z][a-z0-9+.-]+:[/\\]", re.IGNORECASE)
"""One letter is a Windows drive. One slash is what `Path` leaves of two."""
_BUCKET = re.compile(r"(s3|gs|az)://[\w.-]+(/[^?#]*)?")


def is_remote(location: PathOrUrl) -> bool:
    """Return whether a location is a bucket or a web address, and refuse any other scheme."""
    text = str(location)
    if is_web_address(text) or _BUCKET.fullmatch(text):
        return True
    if _SCHEME.match(text):
        shown = re.sub(r"[^/]*@|[?#].*", "", text)
        raise CannotRun(
            f"{shown} is not a place for packages: give a path, s3://BUCKET/PATH, "
            "gs://BUCKET/PATH or az://CONTAINER/PATH, or for reading an http(s):// address"
        )
    return False


def resolve_location(location: PathOrUrl) -> PathOrUrl:
    """Return a place to publish to, as an absolute path or a bucket's URL. It makes no request."""
    if is_web_address(str(location)):
        raise CannotRun(f"{display_name(location)} can only be read: name a folder or a bucket")
    return str(location) if is_remote(location) else expand_home(str(location)).resolve()


def open_writable(location: PathOrUrl) -> WritableStore:
    if isinstance(resolved := resolve_location(location), Path):
        return FolderStore(resolved)
    from data_package.stores.bucket import BucketStore

    return BucketStore(resolved)


def open_store(location: PathOrUrl) -> Store:
    return WebStore(str(location)) if is_web_address(str(location)) else open_writable(location)


def in_transaction(store: WritableStore, work: Callable[[], T]) -> T:
    """Return `work()`, which is run again whenever another publisher commits first."""
    for _ in range(MAX_ATTEMPTS):
        try:
            with store.transaction():
                return work()
        except Superseded:
            continue
    raise CannotRun(f"other publishers changed {store} {MAX_ATTEMPTS} times meanwhile: try again")
