"""The grammar of a dataset description: its model, its reader, and seeding it from data."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
