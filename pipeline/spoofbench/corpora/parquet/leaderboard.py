"""The sets that a second leaderboard has repacked as Parquet. It is not run by their authors."""

from typing import NamedTuple

OWNER = "SpeechAntiSpoofingBenchmarks"


class Repacked(NamedTuple):
    clips: int
    revision: str
    kind: str = ""
    """Our kind that reads the publisher's own files, if any."""
    size_bytes: int = 0


SETS = {
    "ASVspoof2019_LA": Repacked(
        71_237, "9492c4a85ad91508b6da03c92c98c58aeaa02424", "asvspoof2019_la"
    ),
    "ASVspoof2021_LA": Repacked(
        181_566, "dc119733697c946fcd17fe7c1541d7f26b4bbe07", "asvspoof2021_la"
    ),
    "ASVspoof2021_DF": Repacked(
        611_829, "16d4f7d6c68694ac9b0bd43b83df322d1bc5102e", "asvspoof2021_df", 36_000_000_000
    ),
    "ASVspoof5": Repacked(680_774, "9937de5e630b137bb31e9f5901209b2705ddef63", "asvspoof5"),
    "InTheWild": Repacked(31_779, "a957f2582802cdb5964e118818c2e46b3d61aa35", "in_the_wild"),
    "DFADD": Repacked(3_755, "c578c836da3b522b27d3dd85f89309f1737e5d31", "dfadd", 516_000_000),
    "SONAR": Repacked(3_948, "eca7c72ebdf0f7936a644605a56735ac8564dbd9", "sonar"),
    "LibriSeVoc": Repacked(
        18_487, "13d69268a57afc7ebba2421d2a31730a390f1ff2", "librisevoc", 3_000_000_000
    ),
    "CFAD": Repacked(62_999, "53d7855c1c378524f7b7b1030bcb6b2caa327fe6", "", 3_900_000_000),
    "CVoiceFake_small": Repacked(138_136, "eb60cf4d13993b583e9515db3d14c040d2404cf7"),
    "DECRO": Repacked(37_314, "e54c29df5b81bac75e5cc294d1ab0d4db72a5c71"),
    "DeepVoice": Repacked(5_053, "cc3bdf544cfc09bd9cc788f7f022ba1af9daf701"),
    "XMAD": Repacked(368_085, "fc1412809b875e1c5c102a2f615f30ffd09eda3d", "", 58_000_000_000),
    "PyAra": Repacked(201_778, "40167badd6d8a289f02054761ee5411f49227b87", "", 32_000_000_000),
}


def repacked(repo: str | None) -> Repacked | None:
    return {f"{OWNER}/{name}".lower(): each for name, each in SETS.items()}.get(str(repo).lower())
