import subprocess
import sys

import pytest

# The guard's event is raised by hand, so that nothing is sent even if the guard is broken.
ATTEMPT = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 443))"


def test_the_network_is_blocked_here_and_in_child_processes():
    with pytest.raises(OSError, match="only use loopback"):
        exec(ATTEMPT)
    child = subprocess.run([sys.executable, "-c", ATTEMPT], capture_output=True, text=True)
    assert "only use loopback" in child.stderr
