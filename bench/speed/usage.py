"""Runs a command, and prints what the kernel counted for it and its children. Node cannot ask for that."""

import contextlib
import ctypes
import json
import os
import resource
import sys
import time

# A browser's processes can outlive their parents by a moment. On Linux this process adopts them, so that they count.
PR_SET_CHILD_SUBREAPER = 36
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

began = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status = os.waitpid(child, 0)
seconds = time.perf_counter() - began
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"seconds": seconds, "cpu": usage.ru_utime + usage.ru_stime, "megabytes": peak / 1e6}))
sys.exit(os.waitstatus_to_exitcode(status))
