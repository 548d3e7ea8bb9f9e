"""All that a config can name. To add something, write it in a file of its own and list it here.

An entry is `module:attribute`, imported only when used. Other packages add theirs as entry points.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any

from spoofbench.base.corpus_kinds import BANK_KINDS, SPEECH_KINDS
from spoofbench.base.errors import SpoofbenchError, suggest


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


@cache
def _installed() -> Any:
    """All entry points. They are cached, as a search opens a file of every installed package."""
    return entry_points()


@dataclass(frozen=True)
class Plugins:
    group: str
    """The entry point group."""
    base: str
    """The class that each entry must be a subclass or an instance of."""


@dataclass(frozen=True)
class Registry:
    what: str
    built_in: Mapping[str, str]
    plugins: Plugins | None = None

    @cached_property
    def from_plugins(self) -> dict[str, EntryPoint]:
        found: dict[str, EntryPoint] = {}
        for entry in _installed().select(group=self.plugins.group) if self.plugins else ():
            if entry.name in self.built_in:
                raise self.clash(entry, "spoofbench")
            if entry.name in found:
                raise self.clash(entry, _package(found[entry.name]))
            found[entry.name] = entry
        return found

    def clash(self, entry: EntryPoint, other_package: str) -> SpoofbenchError:
        return SpoofbenchError(
            f"The packages {other_package} and {_package(entry)} both define the {self.what} "
            f"'{entry.name}'. Uninstall {_package(entry)}, or rename its entry point."
        )

    def __iter__(self) -> Iterator[str]:
        return iter([*self.built_in, *sorted(self.from_plugins)])

    def __contains__(self, name: object) -> bool:
        return name in self.from_plugins or name in self.built_in

    def check(self, name: str) -> str:
        if name not in self:
            raise ValueError(f"unknown {self.what} '{name}'. {suggest(name, self)}")
        return name

    def load(self, name: str) -> Any:
        if self.check(name) in self.built_in:
            return resolve_name(f"spoofbench.{self.built_in[name]}")
        return self._load_plugin(self.from_plugins[name])

    def _load_plugin(self, entry: EntryPoint) -> Any:
        assert self.plugins
        where = f"The {self.what} '{entry.name}' of the package {_package(entry)} ({entry.value})"
        try:
            loaded = entry.load()
        except Exception as error:
            raise SpoofbenchError(
                f"{where} cannot be imported: {error!r}. Reinstall or mend that package."
            ) from error
        base = resolve_name(f"spoofbench.{self.plugins.base}")
        if not issubclass(loaded if isinstance(loaded, type) else type(loaded), base):
            raise SpoofbenchError(f"{where} is no spoofbench.plugins.{base.__name__}. Make it one.")
        calls_itself = getattr(loaded, "key", getattr(loaded, "name", entry.name))
        if calls_itself != entry.name:
            raise SpoofbenchError(f"{where} calls itself '{calls_itself}'. Use one name for both.")
        return loaded

    def providers(self, names: Iterable[str]) -> dict[str, str]:
        """The version of each plugin package that defines any of these names."""
        packages = (self.from_plugins[name].dist for name in names if name in self.from_plugins)
        return {package.name: package.version for package in packages if package}


STEPS = Registry(
    "step",
    {
        "noise": "degrade.noise:Noise",
        "mixed": "degrade.mixed:Mixed",
        "lowpass": "degrade.lowpass:Lowpass",
        "highpass": "degrade.highpass:Highpass",
        "bandpass": "degrade.bandpass:Bandpass",
        "remove_band": "degrade.remove_band:RemoveBand",
        "telephone": "degrade.telephone:Telephone",
        "resample": "degrade.resample:Resample",
        "codec": "degrade.codec:Codec",
        "reverb": "degrade.reverb:Reverb",
        "packet_loss": "degrade.packet_loss:PacketLoss",
        "clipping": "degrade.clipping:Clipping",
        "gain": "degrade.gain:Gain",
        "trim": "degrade.trim:Trim",
        "excerpt": "degrade.excerpt:Excerpt",
        "level": "degrade.level:Level",
        "band_limit": "degrade.band_limit:BandLimit",
        "remove_offset": "degrade.remove_offset:RemoveOffset",
        "remove_rumble": "degrade.remove_rumble:RemoveRumble",
        "flip_sign": "degrade.flip_sign:FlipSign",
        "first": "degrade.first:First",
        "shift": "degrade.shift:Shift",
        "add_silence": "degrade.add_silence:AddSilence",
        "add_offset": "degrade.add_offset:AddOffset",
        "rawboost": "degrade.rawboost:RawBoost",
        "noise_suppression": "degrade.noise_suppression:NoiseSuppression",
        "command": "degrade.command:Command",
        "audiomentations": "degrade.audiomentations:Audiomentations",
    },
    Plugins("spoofbench.steps", "degrade.step:Step"),
)
CODERS = Registry(
    "codec",
    {
        "opus": "degrade.codecs.opus:OPUS",
        "mp3": "degrade.codecs.mp3:MP3",
        "aac": "degrade.codecs.aac:AAC",
        "vorbis": "degrade.codecs.vorbis:VORBIS",
        "g711_mulaw": "degrade.codecs.telephony:G711_MULAW",
        "g711_alaw": "degrade.codecs.telephony:G711_ALAW",
        "g722": "degrade.codecs.telephony:G722",
        "gsm": "degrade.codecs.telephony:GSM",
        "g726": "degrade.codecs.telephony:G726",
        "amr_nb": "degrade.codecs.mobile:AMR_NB",
        "amr_wb": "degrade.codecs.mobile:AMR_WB",
        "speex": "degrade.codecs.mobile:SPEEX",
        "codec2": "degrade.codecs.mobile:CODEC2",
    },
)
SUITES = Registry(
    "suite",
    {
        "robust_1": "degrade.suites.robust_1:ROBUST_1",
        "asvspoof5_codecs": "degrade.suites.asvspoof5_codecs:ASVSPOOF5_CODECS",
        "probes_1": "degrade.suites.probes_1:PROBES_1",
        "bands_1": "degrade.suites.probes_1:BANDS_1",
        "bands_8khz_1": "degrade.suites.probes_1:BANDS_8KHZ_1",
    },
)
SPEECH = Registry(
    "kind",
    SPEECH_KINDS,
    Plugins("spoofbench.corpora", "corpora.corpus:Corpus"),
)
BANKS = Registry(
    "kind",
    BANK_KINDS,
    Plugins("spoofbench.banks", "corpora.corpus:BankCorpus"),
)
FEATURES = Registry(
    "feature",
    {
        "logmel": "features.kaldi:LOGMEL",
        "ast": "features.kaldi:AST",
        "librosa": "features.slaney:LIBROSA",
        "audiomnist_waveform": "features.audiomnist:WAVEFORM",
        "audiomnist_spectrogram": "features.audiomnist:SPECTROGRAM",
    },
    Plugins("spoofbench.features", "features.feature:Feature"),
)
VOCODERS = Registry(
    "vocoder",
    {
        "griffin_lim": "vocoders.griffin_lim:GRIFFIN_LIM",
        "lpc": "vocoders.lpc:LPC",
    },
    Plugins("spoofbench.vocoders", "vocoders.vocoder:Vocoder"),
)
# The built-in metrics are in `scoring.metrics.table`.
PLUGIN_METRICS = Registry(
    "metric", {}, Plugins("spoofbench.metrics", "scoring.metrics.table:Metric")
)
MEASURES = Registry("measure", {"stoi": "quality.stoi:STOI"})

BUILTINS = Registry(
    "builtin",
    {
        "lfcc_gmm": "detectors.lfcc_gmm:LFCC_GMM",
        "mel_linear": "detectors.mel_linear:MEL_LINEAR",
    },
)
FORMATS = Registry(
    "format",
    {
        "asvspoof": "export.asvspoof:FORMAT",
        "csv": "export.csv_table:FORMAT",
        "huggingface": "export.huggingface:FORMAT",
        "kaldi": "export.kaldi:FORMAT",
        "lhotse": "export.lhotse:FORMAT",
        "webdataset": "export.webdataset:FORMAT",
    },
)
