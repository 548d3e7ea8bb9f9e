"""Corpus blocks, whose `kind` decides which further keys they take."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from spoofbench.corpora import BANKS, SPEECH
from spoofbench.corpora.corpus import BankCorpus, Corpus
from spoofbench.errors import examples
from spoofbench.settings import look_up


def parse_corpus(written: Any, kinds: Mapping[str, str] = SPEECH) -> Any:
    if isinstance(written, Corpus):
        return written
    block = {"kind": written} if isinstance(written, str) else written
    if not isinstance(block, dict) or "kind" not in block:
        raise ValueError(f"give a 'kind', one of {examples(kinds, 30)}.")
    return look_up(kinds, str(block["kind"]), "kind").model_validate(block)


SpeechCorpus = Annotated[SerializeAsAny[Corpus], BeforeValidator(lambda block: parse_corpus(block))]
AnyBank = Annotated[
    SerializeAsAny[BankCorpus], BeforeValidator(lambda block: parse_corpus(block, BANKS))
]
