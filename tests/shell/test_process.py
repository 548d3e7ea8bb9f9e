import signal

from spoofbench.shell import process


def test_the_block_ends_after_ctrl_c_has_left_the_programs_lock_held(monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.05)
    monkeypatch.setattr(process, "KILL_SECONDS", 0.05)
    with process.own_group(["sleep", "60"]) as program:
        # `Popen.wait` takes this lock one instruction before the `try` that releases it.
        program._waitpid_lock.acquire()
    program._waitpid_lock.release()
    assert program.wait(10) in (-signal.SIGTERM, -signal.SIGKILL)
