import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial

import pytest

from irismask.parallel import Workers, ordered_map, spare_cores
from irismask.parallel.calls import WorkerDied
from irismask.parallel.processes import Processes


def test_threads_keep_the_order_work_only_a_little_ahead_and_raise_in_turn():
    begun = []
    inverses = ordered_map(lambda number: begun.append(number) or 1 / number, range(-3, 1000), Workers(2))
    assert [next(inverses) for _ in range(3)] == [-1 / 3, -1 / 2, -1]
    with pytest.raises(ZeroDivisionError):
        next(inverses)
    assert len(begun) < 20


def test_a_death_fails_only_its_own_call_even_in_mid_result():
    def die_while_answering():
        from multiprocessing.connection import Connection

        def send_a_part(connection, content):
            os.write(connection.fileno(), content[:10])
            os.kill(os.getpid(), signal.SIGKILL)

        Connection._send = send_a_part

    class Unpicklable(Exception):
        def __init__(self, one, other):
            super().__init__(one + other)

    def fail():
        raise Unpicklable("in ", "two parts")

    with closing(Processes(2)) as workers:
        endless, fatal = workers.submit(partial(time.sleep, 600)), workers.submit(die_while_answering)
        with pytest.raises(WorkerDied, match="Killed"):
            fatal.result(timeout=60)
        assert workers.has_room() and workers.submit(spare_cores).result(timeout=60) == 1
        error = workers.submit(fail).exception(timeout=60)
        assert "in two parts" in str(error) and "in fail" in error.__notes__[0]
        assert not endless.done()
    assert multiprocessing.active_children() == []


def test_a_script_needs_no_main_guard(tmp_path):
    (tmp_path / "script.py").write_text(
        "from irismask.parallel import ordered_map\nfrom irismask.parallel.processes import Processes\n"
        "print(*ordered_map(lambda number: number * 2, range(4), Processes(1, batch=3)))\n"
    )
    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("0 2 4 6\n", "")
