from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spoofbench.clips import talkers
from spoofbench.store.donors import Donor, draw_point


@given(st.lists(st.sampled_from("aaaaaab-"), min_size=2, max_size=30), st.integers(0, 99))
def test_a_draw_takes_the_next_unused_clip_by_another_speaker(speakers, seed):
    speakers = {f"c{number}": speaker for number, speaker in enumerate(speakers)}
    donors = {name: Donor(name, 1, Path(), 0, 0) for name in speakers}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(talkers, "read_donors", lambda stores: donors)
        patch.setattr(Donor, "read", lambda donor: None)
        split = talkers.SplitTalkers([], speakers)
        allowed = {c for c in speakers if speakers["c0"] == "-" or speakers[c] != speakers["c0"]}
        allowed.discard("c0")
        drawn = split.others("c0", min(len(allowed), 3), np.random.default_rng(seed))
    rng = np.random.default_rng(seed)
    for name, _ in drawn:
        assert name == next(d.id for d in split.ring.walk(draw_point(rng)) if d.id in allowed)
        allowed.remove(name)
