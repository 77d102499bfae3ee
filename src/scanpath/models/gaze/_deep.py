"""Image features from a frozen vision transformer."""

import functools
import math
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..._checks import check_choice, check_int, optional_import
from ..._errors import InputError
from ..._types import Bytes, Singles
from ...data import load_image
from ._classic import classic_features

DEFAULT_BACKBONE = "facebook/dinov2-small"
# The only backbones that a model file may ask for, each at the commit that was tested.
PINNED = {DEFAULT_BACKBONE: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
NORMALIZATIONS = ("own", "imagenet")

_DEPTHS = (1 / 2, 3 / 4, 1)  # of the blocks that are read
_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
# Types whose last tokens are the patches, row by row, in every block. The first adapt their
# position codes to any size by themselves, and the second must be asked to.
_ADAPTING = ("dinov2", "dinov2_with_registers", "dinov3_vit", "data2vec-vision", "pixio")
_ASKED = ("vit", "vit_mae", "vit_msn", "deit", "beit", "clip_vision_model", "siglip_vision_model")
_lock = threading.Lock()  # torch has threads of its own


@dataclass(frozen=True)
class DeepFeatures:
    """The patch tokens of a frozen vision transformer, beside the classic features.

    Needs the `deep` extra. The backbone is downloaded from Hugging Face on first use.

    Parameters
    ----------
    backbone : str
        A name on the Hugging Face hub, or a local folder: a DINO, ViT, DeiT, BEiT, MAE, MSN,
        data2vec, Pixio, CLIP or SigLIP model with safetensors weights.
    device : str
        A torch device, such as "cuda".
    n_patches : int
        The image is resized to about this many, keeping its shape.
    dtype : {"float32", "bfloat16"}
        The second is faster on processors that have it, and all but as accurate.
    normalization : {"own", "imagenet"}
        The mean and spread that colours are scaled by: those in the backbone's
        `preprocessor_config.json`, or ImageNet's. Trained weights keep the one they learned with.

    References
    ----------
    Oquab, M., et al. (2024). DINOv2: learning robust visual features without supervision.
    Transactions on Machine Learning Research. This is the default backbone.
    """

    backbone: str = DEFAULT_BACKBONE
    device: str = "cpu"
    n_patches: int = 1200
    dtype: str = "float32"
    normalization: str = "own"

    def __call__(self, image: NDArray[Any], pixels_per_degree: float) -> list[Singles]:
        pixels = load_image(image)
        with _lock:
            tokens = self._tokens(pixels)
        return [tokens, *classic_features(pixels, pixels_per_degree)]

    def _tokens(self, pixels: Bytes) -> Singles:
        dtype = check_choice("dtype", self.dtype, ("float32", "bfloat16"))
        model = _load(str(self.backbone), str(self.device))
        import torch

        own = check_choice("normalization", self.normalization, NORMALIZATIONS) == "own"
        mean, spread = _moments(str(self.backbone), model.config.model_type) if own else _IMAGENET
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
        batch = torch.from_numpy((np.asarray(resized) / np.float32(255) - mean) / spread)
        precision = torch.autocast(model.device.type, torch.bfloat16, enabled=dtype == "bfloat16")
        with torch.inference_mode(), precision:
            try:
                states = _hidden_states(model, batch.permute(2, 0, 1)[None], rows * columns)
            except (RuntimeError, TypeError, ValueError) as error:
                raise InputError(
                    f"The backbone {self.backbone!r} failed on {columns}x{rows} patches. Upgrade "
                    f"transformers, or try fewer patches or another backbone. {_first_line(error)}"
                ) from error
            blocks = [
                states[round(depth * (len(states) - 1))][0, -rows * columns :] for depth in _DEPTHS
            ]
            tokens = torch.cat([torch.layer_norm(b.float(), b.shape[-1:]) for b in blocks], dim=-1)
        return tokens.reshape(rows, columns, -1).cpu().numpy()


def public_name(backbone: str) -> str | None:
    """A backbone's name if it is known to be the hub's. A folder would give away a local path."""
    if backbone in PINNED:
        return backbone
    with suppress(ImportError, ValueError):
        from huggingface_hub import try_to_load_from_cache

        if isinstance(try_to_load_from_cache(backbone, "config.json"), str):
            return backbone
    return None


def _hidden_states(model: Any, batch: Any, n_patches: int) -> Any:
    import torch

    kind = model.config.model_type
    options: dict[str, Any] = {"interpolate_pos_encoding": True} if kind in _ASKED else {}
    if kind == "vit_mae":  # it sorts the patches by this noise
        options["noise"] = torch.arange(n_patches, device=model.device)[None].float()
    return model(batch.to(model.device), output_hidden_states=True, **options).hidden_states


@functools.lru_cache(maxsize=2)
def _load(backbone: str, device: str) -> Any:
    optional_import("torch", "deep", "A deep backbone")
    transformers = optional_import("transformers", "deep", "A deep backbone")
    source = {"revision": PINNED.get(backbone), "trust_remote_code": False}
    try:
        config = transformers.AutoConfig.from_pretrained(backbone, **source)
        if config.model_type in ("clip", "siglip"):  # their half for text is not needed
            config = config.vision_config
        if config.model_type not in (*_ADAPTING, *_ASKED):
            raise InputError(
                "The backbone must be a DINO, ViT, DeiT, BEiT, MAE, MSN, data2vec, Pixio, CLIP or "
                f"SigLIP model, with one grid of patches; {backbone!r} is a {config.model_type!r}."
            )
        config.mask_ratio = 0.0  # MAE would hide most patches
        # Safetensors files hold no code.
        model = transformers.AutoModel.from_pretrained(
            backbone, config=config, use_safetensors=True, **source
        )
    except InputError:
        raise
    except Exception as error:  # the hub, safetensors and torch each have their own ways to fail
        raise InputError(
            f"Cannot open the backbone {backbone!r}. Check the name and the network, or give a "
            f"local folder. {_first_line(error)}"
        ) from error
    try:
        return model.eval().float().to(device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"Cannot use the device {device!r}: {_first_line(error)}") from error


@functools.lru_cache(maxsize=2)
def _moments(backbone: str, kind: str) -> Singles:
    """The mean and spread of red, green and blue, from 0 to 1, that a backbone was trained with."""
    from transformers import ImageProcessingMixin

    try:
        settings = ImageProcessingMixin.get_image_processor_dict(
            backbone, revision=PINNED.get(backbone)
        )[0]
        scaled = settings.get("do_normalize", True)
        moments = (settings["image_mean"], settings["image_std"]) if scaled else (0, 1)
        white = 255 * settings.get("rescale_factor", 1 / 255)
        white = white if settings.get("do_rescale", True) else 255
        return np.array([np.broadcast_to(values, 3) / white for values in moments], np.float32)
    except (OSError, KeyError, TypeError, ValueError) as error:
        if kind.startswith("dinov2"):  # all of these use ImageNet's
            return _IMAGENET
        raise InputError(
            f"The backbone {backbone!r} does not say how to scale colours. Put the model's "
            "preprocessor_config.json, with image_mean and image_std, beside its weights."
        ) from error


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
