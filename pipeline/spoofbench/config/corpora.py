"""Corpus blocks, whose `kind` decides which further keys they take."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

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


def _parse_bank(written: Any, info: ValidationInfo) -> Any:
    """Parse a bank. If its corpus has noise and impulse responses, the config key picks one."""
    bank = parse_corpus(written, BANKS)
    key = info.field_name
    if "use" not in type(bank).model_fields or key not in ("noise", "impulse_responses"):
        return bank
    if "use" in bank.model_fields_set and bank.use != key:
        raise ValueError(f"'use: {bank.use}' does not fit under '{key}'. Remove it.")
    return bank.model_copy(update={"use": key})


SpeechCorpus = Annotated[SerializeAsAny[Corpus], BeforeValidator(lambda block: parse_corpus(block))]
AnyBank = Annotated[SerializeAsAny[BankCorpus], BeforeValidator(_parse_bank)]
