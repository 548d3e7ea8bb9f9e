"""Settings without commands, absolute paths and addresses, in a form that still validates."""

from pathlib import Path, PurePath
from typing import Any

from spoofbench.base.redaction import COMMAND_KEYS, shown_notes, stand_in
from spoofbench.config.detectors import Detector
from spoofbench.corpora.corpus import CREDIT_KEYS
from spoofbench.detectors.kinds.bundled import Bundled
from spoofbench.jobs.stage import Hashes
from spoofbench.store import layout

Block = dict[str, Any]
# Detectors of these kinds ship with spoofbench. They are kept whole, so the report can say more.
OUR_KINDS = ("model", "builtin")
# A citation may hold an address, and a class's name may look like a path.
KEPT_AS_TYPED = {*CREDIT_KEYS, "classes", "tasks", "held_out", "slices", "groups", "cross"}


def asv_trials(benchmark: str) -> Path:
    return layout.work(benchmark) / "asv_trials.parquet"


def without_places(value: Any, key: str = "") -> Any:
    """Cut each absolute path to its name and each address to its host, at any depth."""
    if key in KEPT_AS_TYPED:
        return value
    if isinstance(value, dict):
        return {without_places(name): without_places(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [without_places(each) for each in value]
    if not isinstance(value, str):
        return value
    if value.startswith(("/", "~")):
        value = f".../{PurePath(value).name}"
    # An address that is already shortened must stay unchanged in a second pass.
    value = shown_notes(value).replace("://.../...", "://...")
    # Validation would put the reader's own environment variable in the place of ${NAME}.
    return value.replace("${", "$ {")


def _without_commands(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _without_commands(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_without_commands, value))
    return stand_in(value) if key in COMMAND_KEYS and isinstance(value, str) else value


def public_benchmark(block: Block) -> Block:
    """The block without commands and paths. Applying this a second time changes nothing."""
    made = {key: _without_commands(block[key]) for key in ("conditions", "generators", "prepare")}
    asv = asv_trials(block["name"]).as_posix() if block.get("asv_scores") else None
    return without_places(block | made | {"asv_scores": asv})


def public_detector(detector: Detector) -> Block:
    """The detector's block for a bundle. Call it in the run's folder, which has hub receipts."""
    is_kept = detector.key in (*OUR_KINDS, Bundled.key)
    kept = detector if is_kept else Bundled.of(detector)
    return without_places(kept.model_dump(mode="json", exclude={"inputs", "resources"}))


def public_files(files: Hashes) -> Hashes:
    """Files of one name in different folders are numbered, so that none is lost."""
    public: Hashes = {}
    for path, sha256 in files.items():
        name = without_places(path)
        public[f"{name} ({len(public) + 1})" if name in public else name] = sha256
    return public


def read_detector(block: Block) -> Detector:
    """Validate a bundle's detector. One with a command, a file to load or a service is refused."""
    block = without_places(block)
    return Detector(**block) if any(map(block.get, OUR_KINDS)) else Bundled.model_validate(block)
