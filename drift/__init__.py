"""Profile a table, diff two profiles, try to explain the difference away, and do so weekly."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
