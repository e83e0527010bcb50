"""Single key presses from the terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

ReadKeys = Callable[[float], str]

if sys.platform == "win32":
    import msvcrt
    import time

    @contextmanager
    def key_presses() -> Iterator[ReadKeys]:
        def read(seconds: float) -> str:
            time.sleep(0 if msvcrt.kbhit() else seconds)
            return "".join(msvcrt.getwch() for _ in iter(msvcrt.kbhit, False))

        yield read

else:
    import select
    import termios
    import tty

    @contextmanager
    def key_presses() -> Iterator[ReadKeys]:
        """Yields a function that waits up to some seconds for keys, without Enter or echo."""
        terminal = sys.stdin.fileno()

        def read(seconds: float) -> str:
            if not select.select([terminal], [], [], seconds)[0]:
                return ""
            typed = os.read(terminal, 1024).decode(errors="ignore")
            # Function and arrow keys send digits after an escape, and those must teach nothing.
            return typed.partition("\x1b")[0] if typed else "q"

        before = termios.tcgetattr(terminal)
        tty.setcbreak(terminal)
        try:
            yield read
        finally:
            with suppress(termios.error):  # the terminal may have hung up
                termios.tcsetattr(terminal, termios.TCSAFLUSH, before)
