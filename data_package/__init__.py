"""Publish described datasets as a versioned data package, and verify or load one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
