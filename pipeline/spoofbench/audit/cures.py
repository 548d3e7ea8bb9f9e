"""For each leak, the setting that removes it."""

import math
from collections.abc import Mapping
from typing import Any

from spoofbench.audit.cues import FAINT_DB, LOW_BANDS, SPLICE_CUES
from spoofbench.config.benchmark import Benchmark
from spoofbench.degrade.band_limit import DEFAULT_SHARE, BandLimit

Entry = Mapping[str, Any]
FAIR = "'prepare: fair'"
COVERING_SNR_DB = -FAINT_DB - 5
_EXCERPT = "excerpt", "cuts every clip to one length that starts and ends in speech"
_BAND_LIMIT = "band_limit", "cuts every class off at the same frequencies"
STEP_FOR = {
    "duration_s": _EXCERPT,
    "leading_silence_s": _EXCERPT,
    "trailing_silence_s": _EXCERPT,
    "start_edge_db": _EXCERPT,
    "end_edge_db": _EXCERPT,
    "padded_share": ("excerpt", "takes a stretch of one length, so that no clip is padded alone"),
    **dict.fromkeys(("level_dbfs", "peak_dbfs"), ("level", "brings every clip to one level")),
    **dict.fromkeys(("bandwidth_hz", "band_top_db", "band_last_db"), _BAND_LIMIT),
    "offset_db": ("remove_offset", "subtracts each clip's mean"),
    **dict.fromkeys(LOW_BANDS, ("remove_rumble", "takes out what lies below the voice")),
    "skew": ("flip_sign: {share: 0.5}", "draws each clip's sign"),
    "digital_silence_share": ("noise: {source: white, snr_db: 60}", "fills every pause alike"),
    "faint_floor_db": (f"noise: {{source: white, snr_db: {COVERING_SNR_DB}}}", "covers it"),
}
UNCLIP = "No step undoes clipping, and a filter only hides it from this cue. Use unclipped audio."
# A band limit at this fraction of a class's bandwidth lies below that class's roll-off.
EDGE_MARGIN = 0.9
LOSSLESS = ("flac", "alac", "wavpack", "pcm_s", "pcm_u", "pcm_f")


def band_limit_of(benchmark: Benchmark) -> float:
    limits = (step for step in benchmark.preparation if isinstance(step, BandLimit))
    return min((step.cutoff_at(benchmark.sample_rate) for step in limits), default=math.inf)


def is_fair(benchmark: Benchmark) -> bool:
    return bool(benchmark.prepare and benchmark.prepare.recipe and benchmark.prepare.version > 1)


def _lower_limit(benchmark: Benchmark, hertz: float) -> str:
    cutoff = max(int(hertz // 100) * 100, 1000)
    if is_fair(benchmark):
        return f"'prepare: {{recipe: fair, cutoff_hz: {cutoff}}}'"
    return f"'band_limit: {{cutoff_hz: {cutoff}}}' under 'prepare'"


def cure_for(leak: Entry, benchmark: Benchmark) -> str:
    """A sentence that says how to remove a leak from the clean clips."""
    cue = leak["cue"]
    if cue in SPLICE_CUES:
        return _cure_for_splices(cue, benchmark)
    if cue == "clipped_share":
        return UNCLIP
    step, effect = STEP_FOR[cue]
    if cue == "bandwidth_hz":
        narrower = EDGE_MARGIN * min(leak["median"], leak["median_others"])
        usual = DEFAULT_SHARE * benchmark.sample_rate
        if narrower < EDGE_MARGIN * usual or band_limit_of(benchmark) < math.inf:
            setting = _lower_limit(benchmark, min(narrower, EDGE_MARGIN * band_limit_of(benchmark)))
            return f"{setting} cuts every clip off below the narrower class's edge."
    if cue == "faint_floor_db" and is_fair(benchmark):
        return f"'prepare: {{recipe: fair, snr_db: {COVERING_SNR_DB}}}' {effect} with noise."
    if (
        benchmark.hybrids
        and step in ("excerpt", "level", "remove_offset")
        and cue != "padded_share"
    ):
        if step != "excerpt":
            return f"'whole_level: true' under 'hybrids' {effect}."
        return "'ends: speech' under 'hybrids' starts and ends every splice in speech."
    # The recipe's own noise is too weak to cover a faint floor.
    key, is_in_fair = step.partition(":")[0], cue != "faint_floor_db"
    if is_in_fair and any(each.key == key for each in benchmark.preparation):
        if cue in (*LOW_BANDS, "band_top_db") and not is_fair(benchmark):
            return (
                f"After '{key}', that band holds rounding error, which follows each clip's level. "
                f"{FAIR} evens out the level, and covers the error with faint noise."
            )
        return (
            f"'{key}' is under 'prepare' already, so what follows undoes it: put it last there, "
            "and let 'clip' neither crop nor pad with zeros."
        )
    written = step if step == key else f"{{{step}}}"
    included = f", and {FAIR} includes it" if is_in_fair else ""
    return f"'prepare: [{written}]' {effect}{included}."


def _cure_for_splices(cue: str, benchmark: Benchmark) -> str:
    hybrids = benchmark.hybrids
    if hybrids and not hybrids.splice_controls:
        return "'splice_controls: true' under 'hybrids' gives the controls joins too."
    if cue == "joins":
        return "Remove 'clip', whose crop keeps more joins in one class."
    if hybrids and hybrids.control_speakers == "matched":
        return "Some class has one voice, so its controls cannot change speaker: add a second."
    return "'control_speakers: matched' under 'hybrids' lets controls change speaker as often."


def cure_after_condition(cue: str) -> str:
    if cue == "clipped_share":
        return UNCLIP
    step, effect = STEP_FOR.get(cue, _EXCERPT)
    return f"A last step '{step}' in the condition's 'chain' {effect}."


def cure_for_format(entry: Entry, benchmark: Benchmark) -> tuple[bool, str]:
    """Whether the format difference still affects the samples, and a sentence of advice."""
    values = {value for counts in entry["counts"].values() for value in counts}
    if entry["column"] == "source_sample_rate":
        rate, lowest = benchmark.sample_rate, min(map(int, values))
        safe = DEFAULT_SHARE * min(rate, lowest)
        if lowest > rate:
            return False, "All were resampled down, and so have the same upper edge."
        if band_limit_of(benchmark) <= safe:
            return False, "The band limit under 'prepare' removes the edge that resampling leaves."
        usual = lowest == rate and band_limit_of(benchmark) == math.inf
        setting = f"'prepare: [band_limit]' or {FAIR}" if usual else _lower_limit(benchmark, safe)
        return True, f"Resampling leaves an upper edge on some of them alone; {setting} removes it."
    if entry["column"] == "source_channels":
        if getattr(benchmark.corpus, "channel", None) is not None:
            return False, "One channel of each was taken, so none was averaged."
        return True, "Averaging channels can filter a clip; 'channel: 0' on the corpus avoids it."
    if all(value.startswith(LOSSLESS) and not value.endswith("8") for value in values):
        return False, "These are lossless, and leave no trace in the samples."
    return True, (
        "No setting undoes a lossy codec. Use files that were coded alike, or mask it with a "
        "harsher one on every clip, as in 'prepare: [{codec: {name: mp3, kbps: 24}}]'."
    )
