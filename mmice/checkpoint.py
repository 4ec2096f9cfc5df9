"""Load a Hugging Face model, with its LoRA adapter if it is one. A model's own code is never run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

import torch
import transformers
from safetensors import safe_open
lazy import peft

from mmice import hub
from mmice.errors import InputError
from mmice.explanation import ModelInfo

ADAPTER_CONFIG = "adapter_config.json"
NOTES_FILE = "mmice.json"  # beside an adapter that we trained: its labels, kind and prompt language

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

# While it builds a model, transformers patches torch for the whole process.
_LOADING = Lock()


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each file format and library has errors of its own
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(
            f"The model {name} is damaged, or of a kind that cannot be used here ({cause}). "
            "Copy it again (for a hub model, run `mmice fetch --again`), or choose another."
        ) from error


@dataclass(frozen=True)
class Checkpoint:
    name: str  # to show: a hub name, or a folder's name without its path
    source: str  # the name or folder that it was opened by
    base_name: str  # to load the base model by
    base: Path
    adapter: Path | None
    config: Any
    notes: dict[str, Any]

    @staticmethod
    def open(name: str | Path, on_download: hub.OnDownload | None = None) -> Checkpoint:
        base_name = name = str(name)
        base, adapter = hub.fetch(name, on_download), None
        with reading(name):
            notes = json.loads((base / NOTES_FILE).read_bytes()) if (base / NOTES_FILE).is_file() else {}
            if (base / ADAPTER_CONFIG).is_file():
                base_name = json.loads((base / ADAPTER_CONFIG).read_bytes())["base_model_name_or_path"]
                # A preset that carries its base model names it relative to the adapter.
                base_name = str((base / base_name).resolve()) if (base / base_name).is_dir() else base_name
                base, adapter = hub.fetch(base_name, on_download), base
            config = transformers.AutoConfig.from_pretrained(base, trust_remote_code=False)
        if getattr(config, "quantization_config", None):  # quantisers fetch kernels too
            raise InputError(f"The model {_shown(name)} is quantised. Choose its full-precision weights.")
        shown = _shown(name) + (f" ({_shown(base_name)} + LoRA)" if adapter else "")
        return Checkpoint(shown, name, base_name, base, adapter, config, notes)

    def without_adapter(self) -> Checkpoint:
        return Checkpoint(_shown(self.base_name), self.base_name, self.base_name, self.base, None, self.config, {})

    def info(self) -> ModelInfo:
        return ModelInfo(self.name, hub.fingerprint(*filter(None, (self.base, self.adapter))), bool(self.adapter))

    def tokenizer(self) -> Any:
        own = self.adapter and (self.adapter / "tokenizer_config.json").is_file()
        with reading(self.name):
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.adapter if own else self.base, trust_remote_code=False
            )
        # With its files missing, transformers builds a tokenizer that knows only the control tokens.
        if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
            raise InputError(f"The model {self.name} has no usable tokenizer. Copy its tokenizer.json into its folder.")
        return tokenizer

    def adapter_shapes(self) -> dict[str, list[int]]:
        """The adapter's whole tensors, such as a classification head, by their name in the model."""
        if not self.adapter:
            return {}
        with reading(self.name), safe_open(self.adapter / "adapter_model.safetensors", "pt") as file:
            names = [name for name in list(file.keys()) if "lora_" not in name]
            return {name.removeprefix("base_model.model."): file.get_slice(name).get_shape() for name in names}

    def model(self, auto_class: Any, **config: Any) -> tuple[Any, set[str]]:
        """The frozen float32 model with its adapter merged in, and the weights that no file gave a value."""
        with _LOADING, reading(self.name):
            model, report = auto_class.from_pretrained(
                self.base,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
                # transformers would fetch and import kernels from the hub: by default, or as a config asks.
                use_kernels=False,
                attn_implementation=None,
                experts_implementation=None,
                **config,
            )
            missing = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
            if self.adapter:
                missing -= self.adapter_shapes().keys()
                model = peft.PeftModel.from_pretrained(model, self.adapter, torch_device="cpu").merge_and_unload()
        return model.eval().requires_grad_(False), missing


def _shown(name: str) -> str:
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return name
    folder = folder.resolve()
    return f"{folder.parent.name}/{folder.name}" if folder.name in ("predictor", "editor") else folder.name


def max_tokens(model: Any, tokenizer: Any) -> int:
    """How many tokens the model reads, control tokens included."""
    limits = [tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", None)]
    for name, module in model.named_modules():
        # RoBERTa and its kin start counting positions after the padding index.
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None) is not None:
            limits.append(module.num_embeddings - module.padding_idx - 1)
    return min((limit for limit in limits if limit and 0 < limit < 1e6), default=512)
