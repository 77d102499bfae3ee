"""Fast analysis and prediction of eye movements.

Names load on first use, so importing the package costs next to nothing. The stub beside this
file is the list of exports.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
