"""A use of every step, and the digests of all that makes samples.

`python -m support.step_cases [DATA]`, from tests/, prints the digests; DATA adds real speech.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from spoofbench.audio import pcm
from spoofbench.base import seeds
from spoofbench.base.registry import VOCODERS
from spoofbench.config.conditions import expand_conditions, parse_step
from spoofbench.corpora.synthetic.corpus import SyntheticNoise, SyntheticSpeech
from spoofbench.corpora.synthetic.noises import NOISES
from spoofbench.degrade.chain import apply_chain
from spoofbench.degrade.step import Context
from support.channels import RATE, make_bank, real_speech, voice

# Keyed by default name.
CASES = {
    "snr_10db": {"noise": {"snr_db": 10}},
    "active_snr_m5db": {"noise": {"snr_db": -5, "level": "active"}},
    "white_snr_35db": {"noise": {"snr_db": 35, "source": "white"}},
    "pink_snr_10db": {"noise": {"snr_db": 10, "source": "pink"}},
    "brown_snr_10db": {"noise": {"snr_db": 10, "source": "brown"}},
    "babble_snr_10db": {"noise": {"snr_db": 10, "source": "babble", "talkers": 2}},
    "ambient_snr_10db": {"noise": {"snr_db": 10, "source": "ambient"}},
    "mixed": {"mixed": {"share": 1, "two_noises": 1}},
    "lowpass_4000hz": {"lowpass": {"cutoff_hz": 4000}},
    "highpass_300hz": {"highpass": {"cutoff_hz": 300}},
    "bandpass_500_2000hz": {"bandpass": {"low_hz": 500, "high_hz": 2000}},
    "telephone": "telephone",
    "resample_8000hz": {"resample": {"rate_hz": 8000}},
    "resample_11025hz": {"resample": {"rate_hz": 11025}},
    "opus_16kbps": {"codec": {"name": "opus", "kbps": 16}},
    "mp3_32kbps": {"codec": {"name": "mp3", "kbps": 32}},
    "aac_32kbps": {"codec": {"name": "aac", "kbps": 32}},
    "vorbis_48kbps": {"codec": {"name": "vorbis", "kbps": 48}},
    "g711_mulaw": {"codec": {"name": "g711_mulaw"}},
    "g711_alaw": {"codec": {"name": "g711_alaw"}},
    "g722": {"codec": {"name": "g722"}},
    "gsm": {"codec": {"name": "gsm"}},
    "g726_16kbps": {"codec": {"name": "g726", "kbps": 16}},
    "g726_40kbps": {"codec": {"name": "g726", "kbps": 40}},
    "mp3_v5": {"codec": {"name": "mp3", "quality": 5}},
    "opus_8000hz_8kbps": {"codec": {"name": "opus", "kbps": 8, "rate_hz": 8000}},
    "rawboost_4": {"rawboost": {"algorithm": 4}},
    "rawboost_8": {"rawboost": {"algorithm": 8}},
    "noise_suppression_high": "noise_suppression",
    "reverb": "reverb",
    "reverb_600ms": {"reverb": {"rt60_seconds": 0.6}},
    "packet_loss_10pct": {"packet_loss": {"rate": 0.1}},
    "packet_loss_20pct_burst_4": {
        "packet_loss": {"rate": 0.2, "burst_packets": 4, "concealment": "repeat"}
    },
    "clipping_10pct": {"clipping": {"fraction": 0.1}},
    "clipping_12db": {"clipping": {"below_peak_db": 12}},
    "gain_m10db": {"gain": {"gain_db": -10}},
    "gain_30db": {"gain": {"gain_db": 30}},
    "trim_30db": "trim",
    "level_m28dbfs": "level",
    "band_limit": "band_limit",
    "remove_rumble": "remove_rumble",
    "flip_sign": "flip_sign",
    "without_500_1000hz": {"remove_band": {"low_hz": 500, "high_hz": 1000}},
    "offset_0p001": {"add_offset": {"offset": 0.001}},
    "first_1s": {"first": {"seconds": 1}},
    "add_gaussian_snr": {"audiomentations": {"name": "AddGaussianSNR"}},
}
# These start processes, so they have tests of their own, on batches.
SYSTEM_CODECS = {
    "amr_nb_12p2kbps": {"codec": {"name": "amr_nb", "kbps": 12.2}},
    "amr_wb_12p65kbps": {"codec": {"name": "amr_wb", "kbps": 12.65}},
    "speex_16p8kbps": {"codec": {"name": "speex", "kbps": 16.8}},
    "speex_8000hz_11kbps": {"codec": {"name": "speex", "kbps": 11, "rate_hz": 8000}},
    "codec2_3p2kbps": {"codec": {"name": "codec2", "kbps": 3.2}},
}
COPY = "tail -n +2 {manifest} | while IFS=, read -r id path _; do cp $path {out}/$id.wav; done"
PROCESS_CASES = {**SYSTEM_CODECS, "command": {"command": {"run": COPY}}}
# These may refuse a short clip or leave it as it is, and are tested with `prepare`.
PREPARING_CASES = {"excerpt_2s": "excerpt", "remove_offset": "remove_offset"}
# These change every clip's length. Their digests are those of the probes.
RESIZING_CASES = {
    "shift_5": {"shift": {"samples": 5}},
    "silence_before_0p5s": {"add_silence": {"seconds": 0.5}},
}
EVERY_CASE = CASES | PROCESS_CASES | PREPARING_CASES | RESIZING_CASES
SUITES = [{"suite": "robust_1"}, {"suite": "probes_1"}]
SUITE = {each["name"]: each["chain"] for each in expand_conditions(SUITES)[1:]}


class Talkers:
    def others(self, clip_id, count, rng):
        names = [f"dev{number:02d}_00" for number in range(count)]
        return [(name, voice(clip_id=name)) for name in names]


def resources(folder):
    """The keywords of a `Context` in which every case works."""
    corpus = SyntheticNoise(kind="synthetic")
    noises = {
        name: pcm.quantise(corpus.load({"id": name}, 600).samples)[0]
        for name in ("fan/00", "rain/00")
    }
    room = np.random.default_rng(0).integers(-2000, 2000, 4000) * np.arange(4000, 0, -1) // 4000
    room[:40], room[40] = 0, 20000
    banks = {
        "noise": make_bank(folder / "noise.parquet", noises),
        "impulse_responses": make_bank(folder / "rooms.parquet", {"hall/a": room.astype(np.int16)}),
    }
    return {"banks": banks, "talkers": Talkers()}


def is_portable(name):
    if name in VOCODERS:
        return VOCODERS.load(name).portable
    if name in SUITE:
        return all(parse_step(step).portable for step in SUITE[name])
    return name not in CASES or parse_step(CASES[name]).portable


def digests(real_data=None):
    def digest(clips):
        return seeds.digest([pcm.pcm_sha256(samples) for samples in clips])[:16]

    def loaded(corpus, ids):
        return [pcm.quantise(corpus.load({"id": name}, 600).samples)[0] for name in ids]

    found = {
        "synthetic_speech": digest(
            loaded(SyntheticSpeech(kind="synthetic"), ["train00_00", "dev01_02", "test11_03"])
        ),
        "synthetic_noise": digest(
            loaded(SyntheticNoise(kind="synthetic"), [f"{kind}/01" for kind in NOISES])
        ),
    }
    clips = [voice(), *(real_speech(real_data, 4) if real_data else [])]
    for name in filter(is_portable, VOCODERS):
        vocode = VOCODERS.load(name).resynthesise
        copies = [vocode(pcm.to_float(clip), RATE, seeds.generator(name)) for clip in clips]
        found[name] = digest(pcm.quantise(copy)[0] for copy in copies)
    with tempfile.TemporaryDirectory() as folder:
        context = resources(Path(folder))
        for name, chain in (({name: [case] for name, case in CASES.items()}) | SUITE).items():
            # Its numpy-rms needs AVX, so it cannot run on the emulated CPU at all.
            if "audiomentations" in chain[0] or (name in SUITE and not is_portable(name)):
                continue
            found[name] = digest(
                apply_chain(
                    list(map(parse_step, chain)), clip, 7, Context(str(i), RATE, **context)
                )[0]
                for i, clip in enumerate(clips)
            )
    return found


if __name__ == "__main__":
    print(json.dumps(digests(*map(Path, sys.argv[1:])), indent=2))
