"""Stated limits. Input past one of them is refused before it costs time or memory."""

MAX_CLIP_SECONDS = 600
MAX_NOISE_SECONDS = 1800
MAX_CONDITIONS = 200
MAX_QUALITY_CLIPS = 5000
MAX_SHARDS = 1024
# Bytes out of an archive for each byte in it. Audio compresses by less than 10.
MAX_ARCHIVE_EXPANSION = 100
MAX_FILE_BYTES = 400_000_000
# A bundle, unpacked: all its files, one JSON file, and one table once it is decoded.
MAX_BUNDLE_BYTES = 20_000_000_000
MAX_BUNDLE_JSON_BYTES = 100_000_000
MAX_BUNDLE_TABLE_BYTES = 2_000_000_000
MAX_LOG_BYTES = 10_000_000
# A download, as a multiple of its size on record. Many of those sizes are rounded.
MAX_DOWNLOAD_EXCESS = 1.5
# A download with no size on record. The largest file on record has 45 GB.
MAX_UNSIZED_BYTES = 200_000_000_000
