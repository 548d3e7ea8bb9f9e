import pandas as pd

from spoofbench.audit.contents import describe_split


def test_what_a_table_gives_as_the_attack_of_real_clips_is_no_attack():
    clips = pd.DataFrame({"id": list("abc"), "attack": ["none", "A1", "A2"]}).assign(
        label=["bonafide", "spoof", "spoof"], speaker="s", duration_s=1.0, source_sha256=list("abc")
    )
    assert describe_split(clips, [])["balance"]["attack"] == {"-": 1, "A1": 1, "A2": 1}
