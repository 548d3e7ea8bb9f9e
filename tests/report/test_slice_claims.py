"""The first page's sentences on groups and attacks, against figures that are written out here."""

import pytest

from spoofbench.config.scoring import Scoring
from spoofbench.report.first_page.claims import Findings
from spoofbench.report.results import Lookup
from support.written_figures import CLEAN, attacks, results_of, row, said, system

pytestmark = pytest.mark.usefixtures("workdir")


def test_a_gap_between_two_groups_does_not_blame_a_third_of_one_clip():
    groups = {"tiny": row(1, 0.025, 1), "north": row(0.7, 0.55, 0.82), "south": row(0, 0, 0.07)}
    rows = {Lookup("clean", "accent", name): {"real_flagged": at} for name, at in groups.items()}
    rows |= {
        CLEAN: {"eer": row(0.01, 0, 0.05), "real_flagged": row(0.6, 0.5, 0.7)},
        Lookup("clean", "worst", "accent"): {"worst_real_flagged": row(1, 0.52, 1, "tiny")},
        Lookup("clean", "gap", "accent"): {"real_flagged_gap": row(0.7, 0.5, 0.8)},
    }
    assert "It wrongs accent 'north' most, flagging 70.0 %" in said(rows)


def test_one_of_several_tied_attacks_is_not_called_the_hardest():
    def at(*rates):
        rows = {
            Lookup("clean", "attack", f"A{n}"): {"fakes_passed": row(r)}
            for n, r in enumerate(rates)
        }
        rows[Lookup("clean", "worst", "attack")] = {"worst_fakes_passed": row(0.5, which="A0")}
        return said({CLEAN: {"eer": row(0.1), "fakes_passed": row(0.1)}} | rows)

    assert "Attack 'A0' passes most often (50.0 %)." in at(0.5, 0.1, 0.1)
    assert "2 attacks, such as 'A0', pass most often (50.0 %)." in at(0.5, 0.1, 0.5)


def test_an_attack_that_passes_is_a_warning_though_the_pooled_errors_are_low():
    def alarms(**rates):
        claims = Findings(results_of(one := system(attacks(**rates))), one, Scoring()).claims()
        return [claim.brief for claim in claims if claim.is_alarm]

    assert alarms(A0=row(0, 0, 0.2), A1=row(1, 0.8, 1)) == ["Passes 100.0 % of attack 'A1'."]
    assert alarms(A0=row(1, 0.03, 1), A1=row(0.9, 0.7, 1)) == ["Passes 90.0 % of attack 'A1'."]
    assert not alarms(A0=row(0, 0, 0.2), A1=row(0.5, 0.05, 0.9))
    assert not alarms(A0=row(0.04, 0.03, 0.05), A1=row(0.12, 0.11, 0.13))


@pytest.mark.parametrize(
    ("column", "words"), [("pattern", "pattern"), ("language", "fakes with language")]
)
def test_a_slice_of_any_column_that_passes_is_a_warning(column, words):
    rows = attacks(a=row(0, 0, 0.2), b=row(1, 0.8, 1))
    names = {"attack": column}
    rows = {Lookup(*(names.get(part, part) for part in at)): each for at, each in rows.items()}
    assert f"Passes 100.0 % of {words} 'b'." in said(rows, "brief")
