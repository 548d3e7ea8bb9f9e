"""Miniature data sets in Parquet, and the hub's way of serving them."""

import hashlib
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from support.miniatures_audio import voice

REVISION = "ab12" * 10
LABELS = {0: "bonafide", 1: "spoof"}


def parquet_of(rows, features=None, **options):
    table, file = pa.Table.from_pylist(rows), io.BytesIO()
    if features:
        described = json.dumps({"info": {"features": features}})
        table = table.replace_schema_metadata({"huggingface": described})
    pq.write_table(table, file, **{"row_group_size": 3, **options})
    return file.getvalue()


def audio(name, label=0, **more):
    return {"bytes": voice(name, LABELS[label], seconds=0.5), "path": f"{name}.flac", **more}


def leaderboard_rows(numbers):
    return [
        {
            "path": f"{n}.flac",
            "audio": audio(f"U{n}", n % 2),
            "label": n % 2,
            "notes": json.dumps(
                {"utterance_id": f"U{n}", "speaker_id": n % 3, "generator": ("real", "xTTS")[n % 2]}
            ),
        }
        for n in numbers
    ]


def leaderboard_set():
    """Its ids are in no order."""
    return {
        "data/test-00000-of-00002.parquet": parquet_of(leaderboard_rows([7, 2, 9, 4, 1, 0, 11])),
        "data/test-00001-of-00002.parquet": parquet_of(leaderboard_rows([3, 10, 5, 8, 6])),
        "data/labels.parquet": parquet_of([{"utterance_id": "U0", "label": 0}]),
        "README.md": b"---\nlicense: other\n---\nA card.\n",
        ".gitattributes": b"*.parquet filter=lfs\n",
    }


def _sibling(name, data):
    if not name.endswith(".parquet"):
        blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
        return {"rfilename": name, "blobId": blob, "size": len(data)}
    large = {"sha256": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 134}
    return {"rfilename": name, "blobId": "0" * 40, "size": len(data), "lfs": large}


def on_hub(server, files, repo="owner/set", revision=REVISION, **settings):
    """Returns the corpus block. HF_ENDPOINT must name the server."""
    siblings = [_sibling(name, data) for name, data in files.items()]
    listing = json.dumps({"id": repo, "sha": revision, "siblings": siblings})
    server.files[f"api/datasets/{repo}/revision/{revision}"] = listing.encode()
    server.files |= {f"datasets/{repo}/resolve/{revision}/{n}": data for n, data in files.items()}
    return {"kind": "parquet", "repo": repo, "revision": revision, "labels": LABELS, **settings}
