"""A program's interactive screen, in tmux."""

import shlex

from world import wait_until


class Screen:
    def __init__(self, world, *words, columns=120, **options):
        self.world = world
        self.socket = world.root / f"tmux-{len(world.processes)}"
        # In the foreground, so that it ends with the test.
        world.start("tmux", "-S", self.socket, "-f", "/dev/null", "-D", **options)
        wait_until(self.socket.exists, "tmux has started")
        line = f"{shlex.join(map(str, words))}; echo ended with $?; exec sleep 600"
        self.tmux("new-session", "-d", "-x", columns, "-y", 40, "sh", "-c", line, **options)

    def tmux(self, *words, **options):
        return self.world.execute("tmux", "-S", self.socket, *words, **options).stdout

    def text(self):
        return self.tmux("capture-pane", "-p", "-J")

    def expect(self, text):
        try:
            wait_until(lambda: text in self.text(), f"the screen shows {text!r}")
        except AssertionError as error:
            raise AssertionError(f"{error}:\n{self.text()}") from None

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def answer(self, answers):
        """Waits for each question in turn, and types its answer."""
        for question, answer in answers.items():
            self.expect(question)
            self.press("-l", "--", answer)
            self.press("Enter")
