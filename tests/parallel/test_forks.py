import subprocess
import sys

import pytest

from irismask.parallel.forks import CAN_FORK

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="Only Linux forks.")


def printed(program):
    header = "import multiprocessing, os, signal, time\nfrom irismask.parallel.forks import forked_map\n"
    return subprocess.run([sys.executable, "-c", header + program], capture_output=True, text=True, timeout=60).stdout


def test_large_items_and_results_keep_their_order_and_closing_waits_for_no_call():
    program = """
echoes = forked_map(lambda item: item or time.sleep(600), [bytes([n]) * 2**20 for n in range(9)] + [b""] * 4, 2)
print(*(next(echoes)[0] for _ in range(9)))
echoes.close()
print(multiprocessing.active_children())
"""
    assert printed(program) == "0 1 2 3 4 5 6 7 8\n[]\n"


def test_a_death_in_mid_result_is_reported():
    program = """
def die(item):
    def send_a_part(connection, content):
        os.write(connection.fileno(), content[:10])
        os.kill(os.getpid(), signal.SIGKILL)
    multiprocessing.connection.Connection._send = send_a_part
try:
    list(forked_map(die, ["a.png", "b.png"], 2))
except Exception as error:
    print(error)
"""
    assert printed(program).startswith("A worker process died (Killed) at a.png.")
