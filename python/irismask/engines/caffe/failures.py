"""Turning Caffe's aborts into a cause and a remedy."""

import re
import signal

_SMALLER = "Use a smaller --size, or the torch engine (ENGINE=torch), which needs less."
_NO_ROOM = "Caffe could not write a snapshot. Free some disk space and run this again."
_KNOWN_CAUSES = {
    r"no kernel image|invalid device function|ARCH_MISMATCH": (
        "This build of Caffe has no code for this GPU. Use the torch engine (ENGINE=torch), which runs the same files."
    ),
    r"out of memory|bad_alloc|host allocation of size": f"Caffe ran out of memory. {_SMALLER}",
    r"SerializeToOstream|No space left|File too large": _NO_ROOM,
    r"non ascii codepoint 239": "A prototxt starts with a byte-order mark, which Caffe refuses. Save it without one.",
    r"No module named '?caffe": (
        "Caffe's Python cannot import caffe. Set IRISMASK_CAFFE_PYTHON to one that can, or add pycaffe to PYTHONPATH."
    ),
}


def explain_failure(log: str, status: int) -> str:
    """Say why a Caffe process ended, given the end of its output and its exit status."""
    for pattern, explanation in _KNOWN_CAUSES.items():
        if re.search(pattern, log):
            return explanation
    if status == -signal.SIGXFSZ:
        return _NO_ROOM
    if status == -signal.SIGKILL:
        return f"Caffe was killed, which is what Linux does when memory runs out. {_SMALLER}"
    if complaint := re.search(r"^(?:\[libprotobuf ERROR|F\d{4} )[^\]]*\] (.*)|^(\w*Error.*)", log, flags=re.M):
        layers = re.findall(r"Creating layer (\S+)", log)
        place = f" at layer {layers[-1]}" if layers and "Solving" not in log else ""
        cause = (complaint[1] or complaint[2]).strip()
        return f"Caffe stopped{place}: {cause}\nIf the prototxt files were edited, check those edits."
    return f"Caffe ended with status {status} and gave no reason. Run the same command again."
