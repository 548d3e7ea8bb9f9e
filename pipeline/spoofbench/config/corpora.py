"""Corpus blocks, whose `kind` decides which further keys they take."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from spoofbench.base.errors import examples
from spoofbench.base.registry import BANKS, SPEECH, Registry
from spoofbench.corpora.corpus import BankCorpus, Corpus


def parse_corpus(written: Any, kinds: Registry = SPEECH) -> Any:
    if isinstance(written, Corpus):
        return written
    block = {"kind": written} if isinstance(written, str) else written
    if not isinstance(block, dict) or "kind" not in block:
        raise ValueError(f"give a 'kind', one of {examples(kinds, 30)}.")
    return kinds.load(str(block["kind"])).model_validate(block)


SpeechCorpus = Annotated[SerializeAsAny[Corpus], BeforeValidator(lambda block: parse_corpus(block))]
AnyBank = Annotated[
    SerializeAsAny[BankCorpus], BeforeValidator(lambda block: parse_corpus(block, BANKS))
]
