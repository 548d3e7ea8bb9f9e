import re
import runpy

import yaml

from spoofbench.base.bundle import ROOT
from spoofbench.config.load import parse_config


def test_the_key_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/reference.py"))
    assert reference["PAGE"].read_text() == reference["page"](), "run python docs/reference.py"


def test_whole_configs_in_the_docs_are_valid_and_links_lead_somewhere():
    pages = [ROOT / "README.md", ROOT / "config/README.md", *(ROOT / "docs").glob("*.md")]
    configs = 0
    for page in pages:
        text = page.read_text()
        for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
            if re.search(r"^benchmarks:", block, re.MULTILINE) and "corpus:" in block:
                configs += bool(parse_config(yaml.safe_load(block), page))
        for link in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
    assert configs >= 2
