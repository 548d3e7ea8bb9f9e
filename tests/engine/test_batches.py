from spoofbench.engine.batches import Batch
from spoofbench.jobs.job import Job


def minutes_asked(*seconds):
    jobs = [Job("render", {}, "", [], [], resources={"runtime": 60}, seconds=s) for s in seconds]
    return Batch(jobs, {}, [], [], "", [], "").resource("runtime")


def test_short_jobs_that_share_a_process_do_not_ask_for_days():
    assert minutes_asked(*[0.1] * 50) == 60
    assert minutes_asked(*[3] * 50) == 250
    assert minutes_asked(100, 100, 100) == 180
    assert minutes_asked(0, 0) == 120
