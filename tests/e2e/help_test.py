"""The help of every command, and the files that options name for output."""
import fcntl
import os
import re
import shlex
import struct
import subprocess
import termios
import unittest

from harness import BIN, Case


def words_of(text):
    return text.replace("\\\n", " ").split()


class Help(Case):
    def commands(self):
        commands = re.findall(r"(?m)^  (\w[\w-]*)  ", self.site.run("--help").stdout)
        self.assertLessEqual({"soak", "exec", "help"}, set(commands))
        return commands

    def on_terminal(self, columns, *args):
        reader, writer = os.openpty()
        fcntl.ioctl(writer, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        with subprocess.Popen([BIN / "jetwatt", *args], env=self.site.env | {"NO_COLOR": "1"}, stdout=writer):
            os.close(writer)
            output = b""
            with open(reader, "rb", buffering=0) as screen:
                try:
                    while piece := screen.read(4096):
                        output += piece
                except OSError:  # A terminal's end of file.
                    pass
        return output.decode().replace("\r", "")

    def test_it_fits_the_terminal_and_keeps_its_words_whole(self):
        for command in [[], *([name] for name in self.commands())]:
            with self.subTest(command):
                unbroken = words_of(self.on_terminal(1000, *command, "--help"))
                piped = self.site.run(*command, "--help").stdout
                for columns, text in ((80, piped), (60, self.on_terminal(60, *command, "--help"))):
                    self.assertLessEqual(max(map(len, text.splitlines())), columns, text)
                    self.assertEqual(words_of(text), unbroken)

    def test_a_wrapped_example_can_be_pasted(self):
        example = self.site.run("soak", "--help").stdout.partition("\nExample\n")[2]
        self.assertIn("\\\n", example)
        for line in example.replace("\\\n", "").splitlines():
            self.assertEqual(shlex.split(line)[:2], ["jetwatt", "soak"])

    def test_the_help_command_gives_the_same_as_the_option(self):
        for command in [[], *([name] for name in self.commands())]:
            with self.subTest(command):
                done = self.site.run("help", *command)
                self.assertEqual((done.returncode, done.stdout), (0, self.site.run(*command, "-h").stdout))
                self.assertIn(" ".join(["Usage: jetwatt", *command]), done.stdout)
        self.assertRefused(("help", "saok"), "the nearest known one is soak")

    def test_without_a_command_it_is_an_error(self):
        self.assertRefused((), "Usage: jetwatt COMMAND")


class OutputPaths(Case):
    def test_a_bad_one_is_refused_before_anything_starts(self):
        self.site.board()
        mark = self.site.folder / "started"
        self.site.script_worker(f"touch {mark}")
        command = ("--", "touch", mark)
        for before, after in ((("exec", "--junit"), command), (("profile", "--junit"), ()),
                              (("soak", "--junit"), command), (("curve", "--modes", "--junit"), command),
                              (("optimize", "--junit"), command), (("optimize", "--write-mode"), command),
                              (("explain", "--script"), ()), (("follow", "--script"), ()),
                              (("first-board", "--output"), ())):
            for path in (self.site.folder / "absent/result", self.site.folder, ""):
                with self.subTest(before=before, path=path):
                    self.assertRefused((*before, path, *after), before[-1] + ":")
        self.assertFalse(mark.exists())
        self.assertEqual(self.site.json("runs")["runs"], [])


if __name__ == "__main__":
    unittest.main()
