"""Corpora that a third party's leaderboard (not Speech DF Arena) has repacked as Parquet."""

from functools import cache

from spoofbench.base.registry import SPEECH
from spoofbench.corpora.corpus import Repacked

OWNER = "SpeechAntiSpoofingBenchmarks"
# A corpus with an adapter states its copy there, as `repacked`.
SETS_WITHOUT_ADAPTER = (
    Repacked("CFAD", 62_999, "53d7855c1c378524f7b7b1030bcb6b2caa327fe6", 3_900_000_000),
    Repacked("CVoiceFake_small", 138_136, "eb60cf4d13993b583e9515db3d14c040d2404cf7"),
    Repacked("DECRO", 37_314, "e54c29df5b81bac75e5cc294d1ab0d4db72a5c71"),
    Repacked("DeepVoice", 5_053, "cc3bdf544cfc09bd9cc788f7f022ba1af9daf701"),
    Repacked("XMAD", 368_085, "fc1412809b875e1c5c102a2f615f30ffd09eda3d", 58_000_000_000),
    Repacked("PyAra", 201_778, "40167badd6d8a289f02054761ee5411f49227b87", 32_000_000_000),
)


@cache
def repacked(repo: str | None) -> Repacked | None:
    owner, _, name = str(repo).lower().partition("/")
    if owner != OWNER.lower():
        return None
    adapted = (
        copy._replace(kind=kind) for kind in SPEECH.built_in if (copy := SPEECH.load(kind).repacked)
    )
    return next((s for s in (*adapted, *SETS_WITHOUT_ADAPTER) if s.name.lower() == name), None)
