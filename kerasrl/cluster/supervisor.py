"""The process above a Ray node, which takes the whole node down and removes its folder.

It does so when the node fails, or when its own standard input closes, as that does however its
owner ends.
"""

import ctypes
import select
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36


def main(folder: str, *command: str) -> None:
    if sys.platform == "linux":  # orphans then become our children, and can still be found
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    node = subprocess.Popen(command, stdin=subprocess.DEVNULL)
    while node.poll() is None and not select.select([sys.stdin], [], [], 0.5)[0]:
        pass
    # Any that the raylet starts while it is being killed are found by the next round.
    while processes := psutil.Process().children(recursive=True):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(psutil.Process().children(), timeout=5)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
