"""A proof-checker for matrix statistics.

Names load on first use, so that the pytest plugin and `lemmata --help` do not import SymPy. `__init__.pyi`
lists them, for that purpose and for editors and type checkers.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
