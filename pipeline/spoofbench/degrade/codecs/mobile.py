"""Speech codecs of mobile networks, early internet calls and digital radio."""

from spoofbench.degrade.codecs.coder import Coder
from spoofbench.degrade.codecs.system import SystemCodec


def _coder(title: str, modes: dict[int, tuple[float, ...]], codec: SystemCodec) -> Coder:
    return Coder(title, tuple(modes), modes.__getitem__, system=codec)


AMR_NB = _coder(
    "AMR-NB",
    {8000: (4.75, 5.15, 5.9, 6.7, 7.4, 7.95, 10.2, 12.2)},
    SystemCodec("libopencore_amrnb", "libopencore_amrnb", "amr", lambda *_: 40),
)
AMR_WB = _coder(
    "AMR-WB",
    {16000: (6.6, 8.85, 12.65, 14.25, 15.85, 18.25, 19.85, 23.05, 23.85)},
    SystemCodec("libvo_amrwbenc", "libopencore_amrwb", "amr", lambda *_: 95),
)
SPEEX = _coder(
    "Speex",
    {
        8000: (2.15, 3.95, 5.95, 8, 11, 15, 18.2, 24.6),
        16000: (3.95, 5.75, 7.75, 9.8, 12.8, 16.8, 20.6, 23.8, 27.8, 34.2, 42.2),
    },
    SystemCodec("libspeex", "libspeex", "ogg", lambda rate, _: 80 if rate == 8000 else 223),
)
CODEC2 = _coder(
    "Codec2",
    {8000: (0.7, 1.2, 1.3, 1.4, 1.6, 2.4, 3.2)},
    # Codec2 does not keep the waveform, so we use the delays that give the highest STOI.
    SystemCodec(
        "libcodec2",
        "libcodec2",
        "codec2",
        lambda _, kbps: 240 if kbps < 1 else 160,
        decodes_alone=True,
    ),
)
