"""The published detectors that `model:` names. To add one, add an entry to `MODELS`."""

from dataclasses import dataclass

from spoofbench.base.errors import suggest
from spoofbench.corpora.corpus import Source

HUB = "https://huggingface.co"
EXPORTER = "SpeechAntiSpoofingBenchmarks"


@dataclass(frozen=True)
class Network:
    """How clips go into an ONNX graph, and which of its values is the score."""

    window: int | None
    """Input samples: a longer clip is cut, a shorter one repeated. None: the graph decides."""
    output_index: int | None
    minus_index: int | None = None
    """The logit to subtract if the authors use a softmax: log odds rank alike, never saturate."""
    normalise: bool = False
    sample_rate: int = 16_000
    input_name: str | None = None
    output_name: str | None = None

    @property
    def seconds(self) -> float | None:
        return self.window and self.window / self.sample_rate

    def described(self) -> str:
        hertz = f"at {self.sample_rate / 1000:g} kHz"
        clip = f"the length that the file takes, or else the whole clip, {hertz}"
        if self.window:
            clip = f"the first {self.window:,} samples {hertz}, repeated if fewer"
        return f"{clip}, scaled to zero mean and unit variance" if self.normalise else clip


@dataclass(frozen=True)
class PublishedModel:
    title: str
    citation: str
    authors_repository: str
    licence: str
    source: Source
    network: Network
    """A higher score from it means bona fide."""
    training_corpora: tuple[str, ...]
    published_eers: str
    seconds_per_clip: float
    """The approximate time on one core, used to size cluster jobs."""
    tried: str = "Not run by this project."
    exporter: str = f"{EXPORTER}, a third party; not the authors"


def _export(repository: str, file: str, revision: str, sha256: str, size_bytes: int) -> Source:
    url = f"{HUB}/{EXPORTER}/{repository}/resolve/{revision}/{file}"
    return Source(file, (url,), f"sha256:{sha256}", size_bytes)


_FOUR_SECONDS = Network(window=64_600, output_index=1)
_ASVSPOOF_2019_TRAIN = ("asvspoof2019_la:train",)
_AASIST = (
    "Jung et al., AASIST: Audio Anti-Spoofing using Integrated Spectro-Temporal Graph Attention "
    "Networks, arXiv:2110.01200, 2021"
)
_OWN_EXPORT = "This project ran its own export of the authors' weights, but not the pinned file."

MODELS = {
    "aasist": PublishedModel(
        title="AASIST",
        citation=_AASIST,
        authors_repository="https://github.com/clovaai/aasist",
        licence="MIT",
        source=_export(
            "AASIST",
            "aasist.onnx",
            "16774d458d86d2a021ae31646c1bf66a5331b53e",
            "130e536266b7c537f9a13029e1612a9f392fd1cc827783683b6d1c062a3db5e1",
            1_615_195,
        ),
        network=_FOUR_SECONDS,
        training_corpora=_ASVSPOOF_2019_TRAIN,
        published_eers="0.83 % on ASVspoof 2019 LA",
        seconds_per_clip=0.3,
        tried=_OWN_EXPORT,
    ),
    "aasist_l": PublishedModel(
        title="AASIST-L",
        citation=_AASIST,
        authors_repository="https://github.com/clovaai/aasist",
        licence="MIT",
        source=_export(
            "AASIST-L",
            "aasist-l.onnx",
            "357e022c44a1aa926097e18c1457bde3873ed8bf",
            "f43f0a638b52846f5d0e630c0a738d10e9306325945127c6f8662d559585f218",
            766_114,
        ),
        network=_FOUR_SECONDS,
        training_corpora=_ASVSPOOF_2019_TRAIN,
        published_eers="0.99 % on ASVspoof 2019 LA",
        seconds_per_clip=0.2,
        tried=_OWN_EXPORT,
    ),
    "xlsr_aasist": PublishedModel(
        title="XLSR-AASIST",
        citation="Tak et al., Automatic speaker verification spoofing and deepfake detection "
        "using wav2vec 2.0 and data augmentation, Odyssey, 2022",
        authors_repository="https://github.com/TakHemlata/SSL_Anti-spoofing",
        licence="MIT",
        source=_export(
            "W2V2-AASIST",
            "w2v2-aasist.onnx",
            "196128e5a5101d5cb6ac7701597891bc7de7e7b5",
            "837169def567cd68d94f7b5a6bd7ef55a7b64ea9cec61364944bcb66521e92d3",
            1_260_000_000,
        ),
        network=_FOUR_SECONDS,
        training_corpora=_ASVSPOOF_2019_TRAIN,
        published_eers="0.82 % on ASVspoof 2021 LA and 2.85 % on 2021 DF, each from its own "
        "checkpoint; the exporter's repository holds the LA one",
        seconds_per_clip=1.5,
    ),
    "xlsr_sls": PublishedModel(
        title="XLSR+SLS",
        citation="Zhang et al., Audio Deepfake Detection with Self-Supervised XLS-R and SLS "
        "Classifier, ACM Multimedia, 2024",
        authors_repository="https://github.com/QiShanZhang/SLSforASVspoof-2021-DF",
        licence="None stated by the authors",
        source=_export(
            "XLSR-SLS",
            "xlsr-sls.onnx",
            "6b99ebc9d9240571c4fe21b364d49845ce9b6bd9",
            "0aa36298a1a893bfb58a8d721dd30d046157f559da1165f95d2a0b69988c1bbd",
            1_360_000_000,
        ),
        network=_FOUR_SECONDS,
        training_corpora=_ASVSPOOF_2019_TRAIN,
        published_eers="2.87 % on ASVspoof 2021 LA, 1.92 % on 2021 DF, 7.46 % on In-the-Wild",
        seconds_per_clip=1.5,
    ),
    "antideepfake_small": PublishedModel(
        title="AntiDeepfake-small",
        citation="Ge et al., Post-training for Deepfake Speech Detection, arXiv:2506.21090, 2025",
        authors_repository="https://github.com/nii-yamagishilab/AntiDeepfake",
        licence="CC BY-NC-SA 4.0",
        source=_export(
            "Wav2Vec2-Small-AntiDeepfake",
            "wav2vec2-small-antideepfake.onnx",
            "85f8e14878533ed0c96c9bef119580ab4b5ef31f",
            "36ecc56f1f4b1a230e657b14c2d67702b7b01a0d6cb66ac4601497f12c3803d3",
            377_935_876,
        ),
        # Normalising twice changes almost nothing, so it is safe even if the graph normalises too.
        network=Network(window=64_000, output_index=1, minus_index=0, normalise=True),
        training_corpora=(
            *("asvspoof2019_la", "asvspoof2021_la", "asvspoof2021_df", "asvspoof5", "AISHELL-3"),
            *("CFAD", "CN-Celeb2", "Codecfake", "CVoiceFake", "DECRO", "DFADD", "DiffSSD", "DSD"),
            *("Diffuse or Confuse", "FLEURS", "HABLA", "LibriTTS", "LJSpeech", "MLAAD", "MLS"),
            *("SpoofCeleb", "VoiceMOS", "VoxCeleb2", "WaveFake"),
        ),
        published_eers="4.24 % on In-the-Wild, from whole clips; this file takes only 4 s",
        seconds_per_clip=0.5,
    ),
}


def model_name(written: str) -> str:
    """The key in `MODELS` for a name. Spellings such as `AASIST-L` and `XLSR+SLS` work too."""
    name = written.lower().replace("-", "_").replace("+", "_")
    if name not in MODELS:
        own = "For a file of your own, write 'onnx'."
        raise ValueError(f"unknown model '{written}'. {suggest(name, MODELS)} {own}")
    return name
