"""The vocabulary of stored files: labels, classes and columns."""

BONAFIDE = "bonafide"
SPOOF = "spoof"
LABELS = (BONAFIDE, SPOOF)
# The value of `speaker`, `attack`, `language` and the like where a corpus gives none.
UNKNOWN = "-"
# In a key, and in a corpus's further columns, an empty cell means the same.
NO_VALUE = (UNKNOWN, "")
CLEAN = "clean"

# A class's position is its `class_id`.
SPEECH_CLASSES = ("human", "cloned", "generated", "hybrid")
HUMAN, CLONED, GENERATED, HYBRID = range(4)
# The `class_id` of a fake segment whose corpus does not say how it was made.
UNKNOWN_FAKE = -1
SNR_CLASSES = ("bonafide_clean", "bonafide_noisy", "spoof_clean", "spoof_noisy")

LABEL_WORDS = {
    "bonafide": BONAFIDE,
    "real": BONAFIDE,
    "genuine": BONAFIDE,
    "spoof": SPOOF,
    "fake": SPOOF,
}

CLIP_COLUMNS = ("id", "label", "speaker", "attack", "language")
MANIFEST_COLUMNS = (
    *CLIP_COLUMNS,
    "condition",
    "sample_rate",
    "num_samples",
    "pcm_sha256",
    "shard",
    "row",
    "output_gain",
)
NOISE_COLUMNS = (
    "snr_db",
    "measured_snr_db",
    "active_snr_db",
    "noise_id",
    "noise_category",
    "noise_offset",
    "noise_gain",
)
# These describe the file that a clip was decoded from.
FORMAT_COLUMNS = ("source_sample_rate", "source_channels", "source_codec")
# In a benchmark of hybrids, the intervals resample this column in place of `speaker`.
RESAMPLING_UNIT = "resampling_unit"
# A corpus's own column with one of these names is carried as `corpus_<name>`.
RESERVED_COLUMNS = frozenset(MANIFEST_COLUMNS + NOISE_COLUMNS) - frozenset(CLIP_COLUMNS) | {
    *FORMAT_COLUMNS,
    RESAMPLING_UNIT,
    "source_samples",
    "source_sha256",
    "source_gain",
    "source_label",
    "snr_class",
    "class_id",
    "class_name",
    "pattern",
    "joins",
    "one_speaker",
    "segments",
    "trim_start",
    "crop_offset",
}
# The columns that record a benchmark's `prepare` steps start with this, and are reserved too.
PREPARE_PREFIX = "prepare_"
# In a score shard: why a service gave this clip no score, or null. The scores are then null.
DECLINED = "declined"
# In a score shard: the wall time that the detector took for this clip, or null if it is unknown.
SECONDS = "seconds"
METRICS_COLUMNS = (
    "detector",
    "task",
    "trained_on",
    "fold",
    "split",
    "condition",
    "slice",
    "slice_value",
    "versus",
    "metric",
    "value",
    "ci_low",
    "ci_high",
    "n",
    "format_version",
)
QUALITY_COLUMNS = ("split", "condition", *METRICS_COLUMNS[-6:])


def is_reserved(column: str) -> bool:
    return column in RESERVED_COLUMNS or column.startswith(PREPARE_PREFIX)


def label_of(word: str) -> str | None:
    """`bonafide` or `spoof` for a word that means one, however it is cased or hyphenated."""
    return LABEL_WORDS.get("".join(letter for letter in word.lower() if letter not in " -_"))
