"""WebDataset shards: tar files with a FLAC and a JSON member for each clip."""

import io
import json
import tarfile

from spoofbench.export.format import ExportJob, Format
from spoofbench.export.pieces import pieces

SHARD_CLIPS = 5000
SHARD_BYTES = 500_000_000


def write(job: ExportJob) -> None:
    for number, clips in enumerate(pieces(job.clips(), SHARD_CLIPS, SHARD_BYTES)):
        with tarfile.open(job.folder / f"shard-{number:06d}.tar", "w") as archive:
            for clip in clips:
                members = {"flac": clip.flac, "json": json.dumps(clip.json_row).encode()}
                for suffix, data in members.items():
                    member = tarfile.TarInfo(f"{clip.name}.{suffix}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))


FORMAT = Format(write)
