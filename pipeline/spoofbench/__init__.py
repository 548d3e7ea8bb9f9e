"""Reproducible robustness benchmarks for audio deepfake detectors."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spoofbench.api.features import compute_features
    from spoofbench.api.split import SplitReader, open_split
    from spoofbench.api.training_mixer import TrainingMixer
    from spoofbench.base.errors import SpoofbenchError
    from spoofbench.launch.evaluation.call import evaluate
    from spoofbench.launch.evaluation.result import EvaluationResult
    from spoofbench.runs.scored_benchmark import load_scores
    from spoofbench.scoring.evaluate.summary import score_arrays

__version__ = "0.3.0"
__all__ = [
    "EvaluationResult",
    "SplitReader",
    "SpoofbenchError",
    "TrainingMixer",
    "compute_features",
    "evaluate",
    "load_scores",
    "open_split",
    "score_arrays",
]

# These are imported on first use, because every job imports this package and must start quickly.
_MODULES = {
    "EvaluationResult": "launch.evaluation.result",
    "SplitReader": "api.split",
    "SpoofbenchError": "base.errors",
    "TrainingMixer": "api.training_mixer",
    "evaluate": "launch.evaluation.call",
    "compute_features": "api.features",
    "load_scores": "runs.scored_benchmark",
    "open_split": "api.split",
    "score_arrays": "scoring.evaluate.summary",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'spoofbench' has no attribute '{name}'")
    return getattr(import_module(f"spoofbench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
