"""`python -m gpuvet` becomes the native program."""

import os
import signal
import sys

from ._program import PROGRAM

if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])
