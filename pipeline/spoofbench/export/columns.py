"""Withholds the extra columns of a user's own corpus, such as `email`, which may be private."""

from pathlib import Path

from spoofbench.base.errors import SpoofbenchError, suggest
from spoofbench.base.registry import SPEECH
from spoofbench.base.schema import CLEAN, CLIP_COLUMNS, is_reserved
from spoofbench.config.exports import Export
from spoofbench.corpora.corpus import OwnFiles
from spoofbench.corpora.parquet.leaderboard import repacked
from spoofbench.store import storage

OUR_COLUMNS = {*CLIP_COLUMNS, "source_channel"}


def withheld_columns(manifest: Path, export: Export) -> list[str]:
    """The corpus's extra columns in this manifest that the export does not ask for."""
    # The clean manifest lacks what the steps record, so its unknown columns are the corpus's.
    clean = manifest.with_stem(CLEAN)
    present, carried = storage.column_names(manifest), storage.column_names(clean)
    if unknown := [name for name in export.columns if name not in {*present, *carried}]:
        raise SpoofbenchError(
            f"The export names the column '{unknown[0]}', which {manifest} lacks. "
            f"{suggest(unknown[0], present)}"
        )
    settings = storage.read_about(clean).get("settings", {})
    if _is_published(settings.get("corpus", {})):
        return []
    ours = OUR_COLUMNS | ({"voice"} if settings.get("generators") else set())
    further = (name for name in carried if name not in ours and not is_reserved(name))
    # Where a step records a column of the same name, the corpus's own has been renamed.
    renamed = {name: f"corpus_{name}" for name in carried if f"corpus_{name}" not in carried}
    return [
        here
        for name in further
        if (here := renamed[name] if renamed.get(name) in present else name) in present
        and not {name, here} & set(export.columns)
    ]


def _is_published(corpus: dict[str, str]) -> bool:
    kind = corpus.get("kind", "")
    is_adapter = kind in SPEECH and not issubclass(SPEECH.load(kind), OwnFiles)
    return is_adapter or repacked(corpus.get("repo")) is not None
