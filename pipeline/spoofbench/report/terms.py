"""What the report explains: each term where it first appears, and captions that tables share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spoofbench.report.blocks import Block, Section, Terms, visible_text

NEW_ATTACKS = (
    "The first interval holds these attacks fixed. That for new attacks resamples them too, and "
    "needs two or more."
)
PAIRED = (
    "Both detectors are resampled on the same clips. One is named where the 95 % interval "
    "excludes 0. Each pair is tested alone, so among many an odd one may pass by chance. "
    + NEW_ATTACKS
)
WORST_INTERVAL = "The interval of a worst figure is wider, to allow for selecting the worst."
# Each term, with the pattern that finds it and its definition.
TERMS = {
    "Real flagged": (r"(?i)real flagged", "real clips called fake."),
    "Fakes passed": (r"(?i)fakes passed", "fakes called real."),
    "Threshold": (r"(?i)threshold", "the score that divides real from fake."),
    "EER": (r"\bEER", "the error rate where both errors are equal; 50 % is chance."),
    "Range EER": (r"(?i)range EER", "the EER of telling fake time from real time."),
    "Brackets": (r"\[[-+]?\d[\d.]*, ", "95 % intervals."),
    "Laundering": (r"(?i)launder", "degrading each fake so that it passes."),
    "Shortcut baseline": (r"(?i)shortcut baseline", "hears only cues like loudness and silence."),
    "Leak": (r"(?i)\bleak", "an accident of recording that tells real from fake."),
    "Accuracy": (r"(?i)accuracy", "the share of clips that get the right class."),
    "±": (r"±", "the standard deviation over folds."),
    "Pooled EER": (r"(?i)pooled EER", "the EER of all benchmarks' scores together."),
    "Bona fide": (r"(?i)bona fide", "real speech."),
    "Spoof": (r"(?i)\bspoofs?\b", "a fake."),
    "Dev": (r"\b[Dd]ev\b", "clips kept apart from the test, for tuning."),
    "SNR": (r"\bSNR\b", "how far speech is above noise; lower is noisier."),
    "STOI": (r"\bSTOI\b", "how intelligible speech is, from 0 to 1."),
    "Points": (r"\(points\)", "percentage points, the difference of two percentages."),
    "BPCER": (r"BPCER", "real flagged, where no attack passes more often than the APCER given."),
    "DET curve": (r"\bDET\b", "the two errors against each other, over all thresholds."),
    "ROC-AUC": (r"ROC-AUC", "how often a real clip scores above a fake; 50 % is chance."),
    "minDCF": (r"minDCF", "the weighted cost of both errors at the best threshold; 1 is useless."),
    "actDCF": (r"actDCF", "the weighted cost of both errors, if scores are taken at their word."),
    "Cllr": (r"Cllr", "the cost of scores as likelihood ratios; 0 is perfect, and 1 says nothing."),
    "t-DCF": (r"t-DCF", "the cost of the detector and a speaker verifier in tandem."),
    "F1": (r"\bF1\b", "the harmonic mean of a class's precision and recall."),
}


def terms_in(blocks: Iterable[Block], defined: Iterable[str] = ()) -> list[Terms]:
    """A block that defines the terms in `blocks` that are not yet `defined`. Empty if none are."""
    text, old = " ".join(map(visible_text, blocks)), set(defined)
    found = {
        term: meaning
        for term, (pattern, meaning) in TERMS.items()
        if term not in old and re.search(pattern, text)
    }
    return [Terms(found)] if found else []


def with_terms(sections: Sequence[Section], first_page: Section) -> list[Section]:
    """The sections that follow the first page, each opening with the terms that it brings in."""
    blocks = (block for block in first_page.blocks if isinstance(block, Terms))
    defined = {term for block in blocks for term in block.definitions}

    def defining(section: Section) -> Section:
        new = terms_in(section.blocks, defined)
        defined.update(*(block.definitions for block in new))
        parts = list(map(defining, section.sections))
        return replace(section, blocks=[*new, *section.blocks], sections=parts)

    return list(map(defining, sections))
