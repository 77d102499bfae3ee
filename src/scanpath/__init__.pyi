from . import features as features
from . import hmm as hmm
from . import irl as irl
from ._errors import InputError as InputError
from ._errors import ScanpathWarning as ScanpathWarning
from .data import GazeData as GazeData
from .data import Stimulus as Stimulus
from .io import read as read
