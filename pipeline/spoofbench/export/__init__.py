"""Exports. To add one, write a `Format` in a file of its own and list it here."""

FORMATS = {
    "asvspoof": "export.asvspoof:FORMAT",
    "csv": "export.csv_table:FORMAT",
    "huggingface": "export.huggingface:FORMAT",
    "kaldi": "export.kaldi:FORMAT",
    "lhotse": "export.lhotse:FORMAT",
    "webdataset": "export.webdataset:FORMAT",
}
# Formats whose audio files may be either type, with the default. The others always hold FLAC.
DEFAULT_AUDIO = {"csv": "wav", "kaldi": "wav"}
