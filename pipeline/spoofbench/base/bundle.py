"""The workflow, profiles and presets: inside the wheel, or at the root of a checkout."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, suggest

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parents[1]


def preset_names() -> list[str]:
    return sorted(path.stem for path in (ROOT / "config").glob("*.yaml") if path.stem != "config")


def preset_path(name: str) -> Path:
    if name not in preset_names():
        raise SpoofbenchError(f"There is no preset '{name}'. {suggest(name, preset_names())}")
    return ROOT / "config" / f"{name}.yaml"
