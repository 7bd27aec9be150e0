"""Trains with the `caffe` binary and predicts with pycaffe."""

import re
import signal
import subprocess
import threading
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

from irismask.caffeio.weights import Weights
from irismask.engines.base import LOSS_LINE, Device, TrainingJob
from irismask.engines.caffe.failures import explain_failure
from irismask.engines.caffe.gpu import usable_gpu
from irismask.engines.caffe.locate import find_caffe
from irismask.engines.caffe.process import dying_with_this_thread, environment
from irismask.engines.caffe.pycaffe import PycaffeNet, train_fed
from irismask.engines.caffe.resuming import solver_that_goes_on
from irismask.errors import IrisMaskError


class CaffeEngine:
    name = "caffe"

    def __init__(self) -> None:
        self.install = find_caffe()
        gpu = usable_gpu(self.install.binary)
        self.device = Device(is_gpu=True, name=gpu.name) if gpu else Device()

    def describe(self) -> str:
        answer = subprocess.run([self.install.binary, "--version"], capture_output=True, text=True, errors="replace")
        version = re.search(r"version (\S+)", answer.stdout)
        if version is None:
            raise IrisMaskError(f"{self.install.binary} does not run as Caffe. {answer.stderr.strip()}")
        return f"Caffe {version[1]}, {self.device}"

    def train_command(self, solver: Path) -> list[str]:
        gpu = ["-gpu", "0"] if self.device.is_gpu else []
        return [str(self.install.binary), "train", "-solver", str(solver), *gpu]

    def train(self, job: TrainingJob) -> None:
        if job.feed:
            train_fed(self.install.python, job, job.feed, gpu=self.device.is_gpu)
        else:
            with solver_that_goes_on(job) as solver:
                self._run_binary(replace(job, solver=solver))

    def _run_binary(self, job: TrainingJob) -> None:
        command = self.train_command(job.solver)
        if job.resume_from:
            command += ["-snapshot", str(job.resume_from)]
        elif job.first_weights:
            command += ["-weights", str(job.first_weights)]
        last_lines: deque[str] = deque(maxlen=200)
        # In a session of its own, Caffe gets one SIGINT, from us.
        with (
            job.log.open("a", buffering=1, encoding="utf-8") as log,
            subprocess.Popen(
                command,
                cwd=job.folder,
                env=environment(GLOG_logtostderr="1", GLOG_minloglevel="0"),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                start_new_session=True,
                preexec_fn=dying_with_this_thread(),
            ) as process,
        ):
            threading.Thread(target=_pass_on_stop, args=(process, job), daemon=True).start()
            try:
                for line in process.stdout or ():
                    log.write(line)
                    last_lines.append(line)
                    if step := LOSS_LINE.search(line):
                        job.on_step(int(step[1]), float(step[2]))
            except BaseException:
                process.kill()
                raise
        # Until it has set up its handler, Caffe dies of the SIGINT, with nothing yet to lose.
        if process.returncode not in (0, -signal.SIGINT):
            raise IrisMaskError(explain_failure("".join(last_lines), process.returncode))

    def open(self, deploy: Path, weights: Weights) -> PycaffeNet:
        return PycaffeNet(self.install.python, deploy, weights, gpu=self.device.is_gpu)


def _pass_on_stop(process: subprocess.Popen[str], job: TrainingJob) -> None:
    while process.poll() is None and not job.should_stop():
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
