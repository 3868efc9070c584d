from pathlib import Path

import torch

torch.ops.load_library(next(Path(__file__).parent.glob("_C*.so")))


def enhance(signal: torch.Tensor) -> torch.Tensor:
    """Smooths a float32 CUDA tensor and applies a tone curve."""
    return torch.ops.imaging.enhance(signal)
