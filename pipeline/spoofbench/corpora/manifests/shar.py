"""Lhotse's Shar folders: shards of cuts, each with a tar of audio and files of further fields."""

import re
import tarfile
from pathlib import Path

from spoofbench.base.errors import SpoofbenchError
from spoofbench.base.lfs import stop_if_pointer
from spoofbench.corpora.manifests.pipes import Audio

SHARD = re.compile(r"cuts\.(\d+)\.jsonl(\.gz)?")
NOT_AUDIO = ("json", "nodata", "nometa")


def shards_in(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("cuts.*")) if SHARD.fullmatch(file.name)]


def field_files(cuts: Path) -> list[Path]:
    """A shard's field files, with a `cut_id` and one field per line. Only Shar has them."""
    if not (shard := SHARD.fullmatch(cuts.name)):
        return []
    files = sorted(cuts.parent.glob(f"[!.]*.{shard[1]}.jsonl*"))
    return [file for file in files if not SHARD.fullmatch(file.name)]


def audio_beside(cuts: Path) -> dict[str, Audio]:
    """Where each cut's audio is in the shard's tar, by the cut's id. Only headers are read."""
    shard = SHARD.fullmatch(cuts.name)
    path = cuts.with_name(f"recording.{shard[1] if shard else '000000'}.tar")
    stop_if_pointer(path)
    found = {}
    try:
        with tarfile.open(path, "r:") as archive:
            for member in archive:
                cut_id, _, suffix = member.name.rpartition(".")
                if member.isreg() and suffix not in NOT_AUDIO:
                    found[cut_id] = Audio(str(path), member=(member.offset_data, member.size))
    except (OSError, tarfile.TarError) as error:
        raise SpoofbenchError(
            f"{cuts} is a Shar shard, and its audio in {path} cannot be read "
            f"({getattr(error, 'strerror', None) or error}). Complete the folder."
        ) from None
    return found
