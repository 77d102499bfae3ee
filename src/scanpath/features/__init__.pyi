from ._chi2 import Chi2Map as Chi2Map
from ._hog import hog as hog
from ._multigrid import MultiGridHOG as MultiGridHOG
from ._zernike import zernike as zernike, zernike_basis as zernike_basis

__all__ = ["Chi2Map", "MultiGridHOG", "hog", "zernike", "zernike_basis"]
