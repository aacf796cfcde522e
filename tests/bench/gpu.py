"""What the GPU benchmarks share: a bare worker, NVML read directly, and PyTorch's plain loop as the baseline."""
import contextlib
import ctypes
import json
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import BIN, Site  # noqa: E402

missed = []


def report(text, holds=True):
    print("ok  " if holds else "MISS", text, flush=True)
    if not holds:
        missed.append(text)


def real_site(folder):
    """A site on this machine's own sensors."""
    site = Site(folder)
    del site.env["JETWATT_ROOT"], site.env["OPENBLAS_NUM_THREADS"]
    return site


def torch_program(name, seconds):
    return [sys.executable, Path(__file__).with_name("torch_programs.py"), name, str(seconds)]


def planted_program(name, seconds):
    if name.startswith("jax-"):
        return [sys.executable, Path(__file__).with_name("jax_programs.py"), name, str(seconds)]
    return torch_program(name, seconds)


@contextlib.contextmanager
def running_worker(load, wrapper=(), lease_seconds=300, folder=BIN):
    """The reports of a worker that runs this load, and a function that sends it a command. A failure, a wrong product
    or an early end raises."""
    def send(command):
        print(json.dumps(command), file=worker.stdin, flush=True)

    def reports():
        for report in map(json.loads, worker.stdout):
            assert report["type"] != "failure" and not report.get("wrong"), f"{load}: {report}"
            yield report
        raise AssertionError(f"{load}: the worker ended")

    with subprocess.Popen([*wrapper, Path(folder) / "jetwatt-worker"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker:
        send({"type": "lease", "seconds": lease_seconds})
        send({"type": "start", "protocol": 1, "load": load})
        yield reports(), send
        worker.communicate()


@contextlib.contextmanager
def worker_reports(*arguments, **options):
    with running_worker(*arguments, **options) as (reports, _):
        yield reports


class Worker:
    """A load that is tuned with no cache, and paused between its turns."""

    def __init__(self, stack, load, times_checks=False, folder=BIN):
        # Four turns of 4 s.
        wrapper = ["env", "JETWATT_TEST_TIME_CHECKS=16"] if times_checks else []
        self.reports, self.send = stack.enter_context(running_worker(load, wrapper, folder=folder))
        self.ready = next(each for each in self.reports if each["type"] == "ready")
        self.pause()
        shape, block, tuned = (self.ready[key] for key in ("shape", "block", "tuned"))
        print("    ", load["precision"], "x".join(map(str, shape.values())), self.ready["layout"],
              "x".join(map(str, block.values())) if block else "whole", self.ready["algorithm"],
              f"(tuned in {tuned['seconds']:.1f} s)" if tuned else "", flush=True)

    def pause(self):
        self.send({"type": "pace", "duty": 0})
        # For the batches in flight.
        time.sleep(0.1)

    def rate(self, warm_up_seconds, seconds):
        """By the wall clock, of verified products."""
        self.send({"type": "pace", "duty": 1})
        start = time.monotonic() + warm_up_seconds
        first = next(each for each in self.reports if each["stamp_seconds"] >= start)
        last = next(each for each in self.reports if each["stamp_seconds"] >= start + seconds)
        self.pause()
        products = last["verified"] - first["verified"]
        return products * self.ready["product_operations"] / (last["stamp_seconds"] - first["stamp_seconds"])


class Nvml:
    def __init__(self):
        self.library = ctypes.CDLL("libnvidia-ml.so.1")
        self.device = ctypes.c_void_p()
        self.call("nvmlInit_v2")
        self.call("nvmlDeviceGetHandleByIndex_v2", 0, ctypes.byref(self.device))

    def call(self, name, *args):
        status = getattr(self.library, name)(*args)
        assert status == 0, f"{name} returned {status}"

    def joules(self):
        millijoules = ctypes.c_ulonglong()
        self.call("nvmlDeviceGetTotalEnergyConsumption", self.device, ctypes.byref(millijoules))
        return millijoules.value / 1000

    def next_step(self):
        """Unix time and energy at the counter's next change. It moves about ten times a second."""
        before = self.joules()
        while (joules := self.joules()) == before:
            time.sleep(0.002)
        return time.time(), joules


def window_watts(steps, result, phase):
    """Mean power by the energy counter's steps that fall inside a phase's measured window."""
    start = result["start_timestamp_seconds"] + phase["start_seconds"]
    inside = [step for step in steps if start <= step[0] <= start + phase["seconds"]]
    return (inside[-1][1] - inside[0][1]) / (inside[-1][0] - inside[0][0])


class Torch:
    """tests/bench/torch_loop.py in a process of its own, which starts once and is idle between requests."""

    def __init__(self):
        self.process = subprocess.Popen([sys.executable, Path(__file__).with_name("torch_loop.py")], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.about = self.process.stdout.readline().strip()

    def rate(self, precision, seconds, layout="default", size=8192, warm_up_seconds=2):
        request = {"precision": precision, "seconds": seconds, "layout": layout, "size": size,
                   "warm_up_seconds": warm_up_seconds}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())
