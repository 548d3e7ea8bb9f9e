"""The codec conditions of ASVspoof 5's evaluation set, as far as they can be simulated."""

from spoofbench.degrade.suites.suite import Suite, codec

ASVSPOOF5_CODECS = Suite(
    {
        "c01_opus": [[codec("opus", kbps)] for kbps in (30, 24, 18, 12, 6)],
        "c02_amr_wb": [[codec("amr_wb", kbps)] for kbps in (23.05, 18.25, 14.25, 8.85, 6.6)],
        "c03_speex": [[codec("speex", kbps)] for kbps in (34.2, 23.8, 16.8, 9.8, 5.75)],
        "c05_mp3": [[codec("mp3", quality=quality)] for quality in (0, 2, 5, 7, 9)],
        # At 16 kHz the encoder does not deliver the challenge's 128 and 96 kbit/s.
        "c06_aac": [None, None, *([codec("aac", kbps)] for kbps in (64, 32, 16))],
        "c08_opus_nb": [[codec("opus", kbps, rate_hz=8000)] for kbps in (20, 16, 12, 8, 4)],
        # The third rate is quoted as 8.85 kbit/s, which AMR-NB lacks. 7.95 is its nearest mode.
        "c09_amr_nb": [[codec("amr_nb", kbps)] for kbps in (12.2, 10.2, 7.95, 6.7, 4.75)],
        "c10_speex_nb": [
            [codec("speex", kbps, rate_hz=8000)] for kbps in (24.6, 18.2, 11, 5.95, 3.95)
        ],
    },
    "It simulates ASVspoof 5's codecs with other encoders, and leaves out C04 and C07 (EnCodec), "
    "C11 (real devices) and AAC above 64 kbit/s. Its figures are not the challenge's.",
    {
        "c01_opus": "C01 Opus",
        "c02_amr_wb": "C02 AMR-WB",
        "c03_speex": "C03 Speex",
        "c05_mp3": "C05 MP3",
        "c06_aac": "C06 AAC",
        "c08_opus_nb": "C08 Opus NB",
        "c09_amr_nb": "C09 AMR-NB",
        "c10_speex_nb": "C10 Speex NB",
    },
)
