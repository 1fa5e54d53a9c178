"""How much can run at once."""

import os


def cores() -> int:
    """Those that this process may use: a container or `taskset` can leave it fewer than all."""
    usable = getattr(os, "sched_getaffinity", None)
    return len(usable(0)) if usable else os.cpu_count() or 1
