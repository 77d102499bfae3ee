"""Other people's models: folders of maps, tables of scanpaths, and objects that predict."""

import inspect
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from .._checks import RandomState, check_array, check_random_state
from .._errors import InputError
from .._ragged import split_by
from .._types import Floats, Indices, PathLike
from ..data import IMAGE_SUFFIXES, MAX_PIXELS, GazeData, Stimulus, match_names, open_image
from ..io import read
from ..models import MapPrediction, stretch


class SaliencyMaps:
    """A folder of saliency maps, one per stimulus and named like it.

    A map is a grey image or a `.npy` array, in proportion to the probabilities; one that is
    negative everywhere is taken as their logarithm. One of another size is resized if it is square
    or about the same shape. Maps for several tasks go in subfolders that have the tasks' names.

    Parameters
    ----------
    folder : path
        Where the maps are.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise InputError(f"There is no folder of saliency maps at {folder}.")

    def files(self, stimuli: list[str], task: str) -> dict[str, Path]:
        """Find the map of each stimulus that has one.

        Parameters
        ----------
        stimuli : list of str
            The stimuli's names.
        task : str
            The subfolder to look in, if there is one of this name.

        Returns
        -------
        dict
            From a stimulus's name to the path of its map.
        """
        own = [path for path in self.folder.iterdir() if path.name == task and path.is_dir()]
        found: dict[str, Path] = {}
        for path in sorted((own[0] if own else self.folder).iterdir()):
            if path.suffix.lower() in (*IMAGE_SUFFIXES, ".npy") and not path.name.startswith("."):
                if (name := path.stem.removesuffix("_saliency")) in found:
                    raise InputError(
                        f"{found[name]} and {path} are maps of one stimulus; keep one."
                    )
                found[name] = path
        return {stimulus: found[name] for stimulus, name in match_names(stimuli, found).items()}


def read_map(path: Path, stimulus: Stimulus) -> Floats:
    """Weights in proportion to the probabilities, at the stimulus's size."""
    if path.suffix.lower() == ".npy":
        try:
            values = np.load(path, mmap_mode="r").squeeze()
        except (OSError, ValueError, EOFError, AttributeError) as error:
            raise InputError(f"{path} is damaged or is not a NumPy array: {error}") from None
        if values.size > MAX_PIXELS:
            raise InputError(f"{path} must have at most {MAX_PIXELS:,} values.")
    else:
        with open_image(path) as image:
            values = _grey_values(image, path)
    return as_weights(str(path), values, stimulus)


def _resized(name: str, values: Floats, stimulus: Stimulus) -> Floats:
    if values.shape == stimulus.size[::-1]:
        return values
    aspects = values.shape[1] / values.shape[0], stimulus.width / stimulus.height
    if values.shape[0] != values.shape[1] and abs(np.log(aspects[0] / aspects[1])) > 0.1:
        raise InputError(
            f"The map {name} is {values.shape[1]}x{values.shape[0]}, which is another shape than "
            f"its {stimulus.width}x{stimulus.height} stimulus. Is it transposed or padded?"
        )
    return stretch(values / values.max(), stimulus.size[::-1]).astype(np.float64)


def _grey_values(image: Image.Image, path: Path) -> NDArray[Any]:
    if image.mode in ("L", "F") or image.mode.startswith("I"):
        return np.array(image)
    rgb = np.asarray(image.convert("RGB"), np.float64)
    if np.ptp(rgb, axis=2).max() > 8:
        raise InputError(f"{path} is in colour. A saliency map must be grey, not a heat map.")
    return rgb.mean(axis=2)


def as_weights(name: str, values: Any, stimulus: Stimulus) -> Floats:
    values = check_array(name, values, ("height", "width"), finite=False)
    if values.size and -np.inf < values.max() < 0:
        return _resized(name, np.exp(values - values.max()), stimulus)
    if not check_array(name, values, values.shape).size:
        raise InputError(f"{name} must not be empty.")
    weights = values - min(values.min(), 0)
    return _resized(name, weights if weights.any() else weights + 1, stimulus)


class PredictedScanpaths:
    """Scanpaths from another model, scored as they are.

    Parameters
    ----------
    source : path, DataFrame or GazeData
        Whatever `scanpath.read` takes, with positions in the stimuli's pixels, and a `subject` or
        `trial` column that tells a stimulus's scanpaths apart.
    """

    def __init__(self, source: Any) -> None:
        self.source = source

    def read(self, stimuli: list[Stimulus]) -> GazeData:
        """Read the scanpaths.

        Parameters
        ----------
        stimuli : list of Stimulus
            Those that will be scored.

        Returns
        -------
        GazeData
            Every scanpath in `source`, in pixels.
        """
        if isinstance(self.source, GazeData):
            return self.source
        # Any frame that holds them will do; each is later cut to its own stimulus.
        width, height = np.max([stimulus.size for stimulus in stimuli], axis=0).tolist()
        return read(self.source, image_size=(width, height), pixels_per_degree=1)


class ForeignPrediction(MapPrediction):
    """What another library's `predict` returned: a map, or an object with some of our methods."""

    _lock = threading.RLock()  # such objects need not be safe in threads

    def __init__(self, model: Any, stimulus: Stimulus, task: str) -> None:
        accepted = inspect.signature(model.predict).parameters
        keywords: dict[str, Any] = {"pixels_per_degree": stimulus.pixels_per_degree}
        if len(getattr(model, "tasks_", "any")) > 1:
            keywords["task"] = task
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
            keywords = {name: value for name, value in keywords.items() if name in accepted}
        with self._lock:
            self._theirs = model.predict(stimulus.load_image().copy(), **keywords)
            saliency = getattr(self._theirs, "saliency", self._theirs)
        saliency = as_weights(f"from {type(model).__name__}.predict", saliency, stimulus)
        super().__init__(saliency, stimulus, task)

    def _log_likelihood(self, visited: Floats, steps: Indices) -> Floats:
        if not hasattr(self._theirs, "log_likelihood") and not hasattr(self._theirs, "log_density"):
            return super()._log_likelihood(visited, steps)
        values = []
        for run in split_by(steps - np.arange(len(steps))):
            first, last = steps[run[[0, -1]]]
            central = first == 0 and tuple(visited[0]) == self.stimulus.center
            path = visited[first + central : last + 2]
            with self._lock:
                scores = self._their_likelihoods(path.copy())
            scores = check_array("The log_likelihood", scores, (len(path),), finite=False)
            values.append(scores[-len(run) :])
        if not (np.concatenate(values) <= 1e-9).all():
            raise InputError("The model's log_likelihood must give log probabilities per pixel.")
        return np.concatenate(values)

    def _their_likelihoods(self, path: Floats) -> Any:
        if hasattr(self._theirs, "log_likelihood"):
            return self._theirs.log_likelihood(path)
        pixels = enumerate(path.astype(np.intp))
        return [self._theirs.log_density(path[:step])[y, x] for step, (x, y) in pixels]

    def sample(
        self,
        n_scanpaths: int = 10,
        n_fixations: int = 10,
        *,
        start: ArrayLike | None = None,
        random_state: RandomState = None,
    ) -> GazeData:
        if not hasattr(self._theirs, "sample"):
            return super().sample(n_scanpaths, n_fixations, start=start, random_state=random_state)
        seed = int(check_random_state(random_state).integers(2**31))
        keywords: dict[str, Any] = {"random_state": seed}
        if start is not None and "start" in inspect.signature(self._theirs.sample).parameters:
            keywords["start"] = start
        with self._lock:
            drawn = self._theirs.sample(
                n_scanpaths=n_scanpaths, n_fixations=n_fixations, **keywords
            )
        paths = drawn.paths(durations=True) if isinstance(drawn, GazeData) else drawn
        return GazeData.from_paths(paths, self.stimulus, task=self.task)
