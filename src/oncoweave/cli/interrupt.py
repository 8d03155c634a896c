"""Ctrl-C. The command gets a moment to tidy up, and is then ended, which its outputs are made to bear."""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

from oncoweave.cli.terminal import say

_GRACE_SECONDS = 1
_SHOW_CURSOR = "\x1b[?25h"


def watch_for_interrupt() -> None:
    """Python acts on a signal only between calls, and one call into a kernel can take minutes."""
    ear, mouth = socket.socketpair()
    mouth.setblocking(False)
    signal.set_wakeup_fd(mouth.detach())

    def watch() -> None:
        while signal.SIGINT not in ear.recv(64):
            pass
        time.sleep(_GRACE_SECONDS)
        stop()

    threading.Thread(target=watch, daemon=True).start()


def stop() -> NoReturn:
    """Without waiting for other threads, and if possible by the signal, so that a shell's loop ends too."""
    if sys.stderr.isatty():
        sys.stderr.write(_SHOW_CURSOR)
    say("Interrupted.")
    sys.stderr.flush()
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    os._exit(128 + signal.SIGINT)
