"""Frozen pretrained models, which turn photographs and texts into vectors. Data never leaves the machine."""

import io
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from declab.errors import InputError, Remedy

DEFAULTS = {
    "photo": "facebook/dinov2-small@ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "text": "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
VERSION = 1  # of how inputs are embedded; raising it outdates the cache
_WEIGHTS = "model.safetensors"
_FILES = [_WEIGHTS, "*config.json", "tokenizer.json", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]
_DINO_SIDE = 196  # DINOv2 takes any size; this has three quarters of the usual 224's patches
_MOST_TOKENS = 256


@dataclass(frozen=True)
class Backbone:
    kind: str  # photo or text
    source: str  # a folder, or NAME on huggingface.co, perhaps with @REVISION

    @property
    def name(self) -> str:
        return self.source if Path(self.source).is_dir() else self.source.partition("@")[0]

    def download_notice(self) -> str:
        """Empty if it is on this machine already."""
        import huggingface_hub as hub

        if self._on_disk():
            return ""
        try:
            size = hub.get_hf_file_metadata(hub.hf_hub_url(self.name, _WEIGHTS, revision=self._revision)).size
        except Exception as error:  # the hub's client raises its own errors and those of its HTTP library
            raise self._unreachable(error) from error
        return f"The first use downloads {self.name}, {(size or 0) / 1e6:.0f} MB, from huggingface.co. No data is sent."

    def fetch(self) -> tuple[Path, str]:
        """Its folder, and the source that names exactly this model."""
        import huggingface_hub as hub

        try:
            folder = self._on_disk() or Path(
                hub.snapshot_download(self.name, revision=self._revision, allow_patterns=_FILES)
            )
        except Exception as error:
            raise self._unreachable(error) from error
        if not (folder / _WEIGHTS).exists():
            raise InputError(f"{self.name} has no {_WEIGHTS}. Other weights are pickles, which are never opened.")
        return folder, str(folder) if Path(self.source).is_dir() else f"{self.name}@{folder.name}"

    @property
    def _revision(self) -> str | None:
        return self.source.partition("@")[2] or None

    def _on_disk(self) -> Path | None:
        import huggingface_hub as hub

        if Path(self.source).is_dir():
            return Path(self.source).resolve()
        last = "preprocessor_config.json" if self.kind == "photo" else "tokenizer_config.json"
        with suppress(ValueError):  # no name that the hub could have
            found = [
                hub.try_to_load_from_cache(self.name, name, revision=self._revision)
                for name in ("config.json", _WEIGHTS, last)
            ]
            if all(isinstance(path, str) for path in found):
                return Path(str(found[0])).parent
        return None

    def _unreachable(self, error: Exception) -> InputError:
        problem = f"{self.name} is no folder, and could not be downloaded from huggingface.co ({type(error).__name__})."
        if self.kind == "photo":
            return InputError(
                f"{problem} Try again online.", Remedy("To cluster the pixels instead", "features", "raw")
            )
        return InputError(f"{problem} Try again online.", Remedy("To use a copy of it", "backbone", "FOLDER"))


def embed(folder: Path, inputs: Sequence[bytes] | Sequence[str]) -> NDArray[np.float32]:
    """A vector for each JPEG, or for each text."""
    import torch

    with torch.inference_mode():
        vectors = (_embed_photos if isinstance(inputs[0], bytes) else _embed_texts)(folder, inputs)
    return np.asarray(vectors.float().cpu().numpy())


def _embed_photos(folder: Path, jpegs: Sequence[Any]) -> Any:
    """The class token of the central square, or the mean of a convolutional network's last maps."""
    import torch

    model = getattr(_model(folder), "vision_model", _model(folder))
    if model.main_input_name != "pixel_values":
        raise InputError("The backbone is not a model of images.")
    settings = _json(folder / "preprocessor_config.json")
    side = _DINO_SIDE if "dino" in model.config.model_type else getattr(model.config, "image_size", 224)
    squares = [
        ImageOps.fit(Image.open(io.BytesIO(jpeg)).convert("RGB"), (side, side), Image.Resampling.BICUBIC)
        for jpeg in jpegs
    ]
    mean, spread = (torch.tensor(settings.get(name, [0.5] * 3)) for name in ("image_mean", "image_std"))
    pixels = ((torch.from_numpy(np.array(squares)) / 255 - mean) / spread).permute(0, 3, 1, 2)
    hidden = model(pixel_values=pixels.to(model.device, model.dtype)).last_hidden_state
    return hidden[:, 0] if hidden.ndim == 3 else hidden.float().mean(dim=(2, 3))


def _embed_texts(folder: Path, texts: Sequence[Any]) -> Any:
    """The mean over the tokens, unless the model asks for its first."""
    if (model := _model(folder)).main_input_name != "input_ids":
        raise InputError("The backbone is not a model of text.")
    tokens = _tokenizer(folder)(
        list(texts), padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
    )
    hidden, mask = model(**tokens.to(model.device)).last_hidden_state.float(), tokens["attention_mask"][..., None]
    if _json(folder / "1_Pooling/config.json").get("pooling_mode_cls_token"):
        return hidden[:, 0]
    return (hidden * mask).sum(dim=1) / mask.sum(dim=1)


@lru_cache(maxsize=1)
def _model(folder: Path) -> Any:
    import torch
    import transformers

    from declab.nn.hardware import has_bf16, pick_device

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device = pick_device("auto")
    precision = torch.bfloat16 if has_bf16(device) else torch.float32
    return _loaded(transformers.AutoModel, folder, use_safetensors=True, dtype=precision).to(device).eval()


@lru_cache(maxsize=1)
def _tokenizer(folder: Path) -> Any:
    import transformers

    return _loaded(transformers.AutoTokenizer, folder)


def _loaded(kind: Any, folder: Path, **options: Any) -> Any:
    try:
        return kind.from_pretrained(folder, trust_remote_code=False, local_files_only=True, **options)
    except Exception as error:
        raise InputError(f"The backbone cannot be loaded ({str(error).splitlines()[0][:160]}).") from error


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}
