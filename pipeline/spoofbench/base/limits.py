"""Stated limits. Input past one of them is refused before it costs time or memory."""

MAX_CLIP_SECONDS = 600
MAX_NOISE_SECONDS = 1800
MAX_CONDITIONS = 200
MAX_QUALITY_CLIPS = 5000
MAX_SHARDS = 1024
# The most unpacked bytes per byte of an archive. Audio compresses by a factor of less than 10.
MAX_ARCHIVE_EXPANSION = 100
MAX_FILE_BYTES = 400_000_000
# Limits for an unpacked bundle: all its files, one JSON file, and one decoded table.
MAX_BUNDLE_BYTES = 20_000_000_000
MAX_BUNDLE_JSON_BYTES = 100_000_000
MAX_BUNDLE_TABLE_BYTES = 2_000_000_000
MAX_LOG_BYTES = 10_000_000
# The limit for a download, as a multiple of its recorded size. Many recorded sizes are rounded.
MAX_DOWNLOAD_EXCESS = 1.5
# The limit for a download with no recorded size. The largest recorded size is 45 GB.
MAX_UNSIZED_BYTES = 200_000_000_000
