"""Image features from a frozen vision transformer."""

import functools
import math
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..._checks import check_choice, check_int, optional_import
from ..._errors import InputError
from ...data import load_image
from ._classic import classic_features
from ._operators import Floats

DEFAULT_BACKBONE = "facebook/dinov2-small"
_DEPTHS = (1 / 2, 3 / 4, 1)  # of the blocks that are read
_MEAN, _STD = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_lock = threading.Lock()  # torch has threads of its own


@dataclass(frozen=True)
class DeepFeatures:
    """The patch tokens of a frozen vision transformer, beside the classic features.

    Needs the `deep` extra. The backbone is downloaded from Hugging Face on first use.

    Parameters
    ----------
    backbone : str
        A name on the Hugging Face hub, or a local folder, that `transformers.AutoModel` opens.
    device : str
        A torch device, such as "cuda".
    n_patches : int
        The image is resized to about this many, keeping its shape.
    dtype : {"float32", "bfloat16"}
        The second is faster on processors that have it, and all but as accurate.
    """

    backbone: str = DEFAULT_BACKBONE
    device: str = "cpu"
    n_patches: int = 1200
    dtype: str = "float32"

    def __call__(self, image: NDArray[Any], pixels_per_degree: float) -> list[Floats]:
        pixels = load_image(image)
        with _lock:
            tokens = self._tokens(pixels)
        return [tokens, *classic_features(pixels, pixels_per_degree)]

    def _tokens(self, pixels: NDArray[np.uint8]) -> Floats:
        dtype = check_choice("dtype", self.dtype, ("float32", "bfloat16"))
        model = _load(str(self.backbone), str(self.device))
        import torch

        patch, n_patches = (
            model.config.patch_size,
            check_int("n_patches", self.n_patches, high=10_000),
        )
        aspect = pixels.shape[1] / pixels.shape[0]
        rows, columns = (
            min(max(round(math.sqrt(n_patches * a)), 1), n_patches) for a in (1 / aspect, aspect)
        )
        resized = Image.fromarray(pixels).resize(
            (columns * patch, rows * patch), Image.Resampling.BICUBIC
        )
        batch = torch.from_numpy((np.asarray(resized) / np.float32(255) - _MEAN) / _STD)
        # DINOv2 adapts its position codes to any size by itself; plain ViTs must be asked.
        options = {"interpolate_pos_encoding": True} if model.config.model_type == "vit" else {}
        precision = torch.autocast(model.device.type, torch.bfloat16, enabled=dtype == "bfloat16")
        with torch.inference_mode(), precision:
            states = model(
                batch.permute(2, 0, 1)[None].to(model.device), output_hidden_states=True, **options
            ).hidden_states
            blocks = [
                states[round(depth * (len(states) - 1))][0, -rows * columns :] for depth in _DEPTHS
            ]
            tokens = torch.cat([torch.layer_norm(b.float(), b.shape[-1:]) for b in blocks], dim=-1)
        return tokens.reshape(rows, columns, -1).cpu().numpy()


@functools.lru_cache(maxsize=2)
def _load(backbone: str, device: str) -> Any:
    optional_import("torch", "deep", "A deep backbone")
    transformers = optional_import("transformers", "deep", "A deep backbone")
    try:
        # Safetensors files hold no code, so a model file cannot name a backbone that runs any.
        model = transformers.AutoModel.from_pretrained(
            backbone, use_safetensors=True, trust_remote_code=False
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot open the backbone {backbone!r}. Check the name and the network, or give a "
            f"local folder. {str(error).splitlines()[0]}"
        ) from error
    if not isinstance(getattr(model.config, "patch_size", None), int):
        raise InputError(f"The backbone must be a vision transformer; {backbone!r} has no patches.")
    try:
        return model.eval().to(device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"Cannot use the device {device!r}: {str(error).splitlines()[0]}"
        ) from error
