"""What the report shows."""

from typing import Literal

from pydantic import Field

from spoofbench.base.settings import Settings, Words
from spoofbench.config.benchmark import Benchmark
from spoofbench.corpora.corpus import Corpus, OwnFiles
from spoofbench.corpora.origins import original_kind


class Report(Settings):
    audio_examples: int = Field(
        2, ge=0, le=10, description="Clips to listen to in each condition; 0 embeds no audio."
    )
    private_audio: Words = Field(
        [],
        description="Benchmarks whose audio is embedded although it is made from your own "
        "recordings, or from a corpus that may not be shared.",
    )
    failures: int = Field(
        5, ge=1, le=1000, description="Clips of each class in each list of `failures.csv`."
    )
    tables: Literal["paper", "all"] = Field(
        "paper", description="Which tables are written as files: those for a paper, or `all`."
    )
    figures: bool = Field(True, description="`false` leaves out the plots, and saves seconds.")

    def plays(self, benchmark: Benchmark) -> bool:
        """Whether the report embeds any audio of this benchmark."""
        sources = [*benchmark.corpora, *(benchmark.banks[name] for name in benchmark.banks_in_use)]
        allowed = benchmark.name in self.private_audio or all(map(_is_public, sources))
        return allowed and self.audio_examples > 0


def _is_public(corpus: Corpus) -> bool:
    """Whether its audio may be shared. A hub data set counts only if it copies a known corpus."""
    is_unknown = isinstance(corpus, OwnFiles) and original_kind(corpus) == corpus.kind
    return corpus.credit.may_share and not (corpus.user_owned or is_unknown)
