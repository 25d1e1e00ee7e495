"""An interactive shell on a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import termios


class Terminal:
    PROMPT = "<ready>"

    def __init__(self, world, *words, **options):
        self.fd, other_end = pty.openpty()
        self.resize(24, 200)
        self.unread = ""
        self.process = world.start(
            *words,
            stdin=other_end,
            stdout=other_end,
            stderr=other_end,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **options,
        )
        os.close(other_end)

    def resize(self, rows, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.fd, text.encode())

    def expect(self, pattern):
        """Returns what was printed up to the end of the pattern's next match."""
        while not (match := re.search(pattern, self.unread)):
            assert select.select([self.fd], [], [], 30)[0], f"no {pattern} in {self.unread!r}"
            self.unread += os.read(self.fd, 65536).decode(errors="replace")
        seen, self.unread = self.unread[: match.end()], self.unread[match.end() :]
        return seen

    def enter(self, line):
        self.type(line + "\n")
        return self.expect(self.PROMPT)
