"""The manual's links, its length, and the command lines that it shows."""
import functools
import re
import shlex
import subprocess
import unittest
from urllib.parse import unquote

from harness import BIN, SOURCE

PAGES = sorted([*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.md")])
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.M | re.S)
INLINE = re.compile(r"`([^`]+)`")
MOST_GUIDE_WORDS = 700
MOST_WORDS = 20_000


def name(path):
    return str(path.relative_to(SOURCE))


@functools.cache
def anchors(page):
    """As GitHub makes them from the headings."""
    found = set()
    for heading in re.findall(r"(?m)^#+ (.+)", FENCED.sub("", page.read_text())):
        first = anchor = re.sub(r"[^\w\- ]|\(\S*\.md\S*\)", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{first}-{repeats}"
        found.add(anchor)
    return found


def resolves(folder, link, page=None):
    path, _, anchor = unquote(link).partition("#")
    target = folder / path if path else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


@functools.cache
def help_of(*command):
    return subprocess.run([BIN / "jetwatt", *command, "--help"], capture_output=True, text=True, check=True).stdout


def command_lines(text):
    """The words after each `jetwatt` that begins a command, up to the end of jetwatt's own arguments."""
    pieces = [" ".join(span.split()) for span in INLINE.findall(FENCED.sub("", text))]
    for language, block in FENCED.findall(text):
        lines = re.sub(r"\\\n|\n(?= +--)", " ", block).splitlines()
        # Any other block is output, in which a sentence may begin with "jetwatt".
        pieces += [line for line in lines if language in ("sh", "yaml", "ini") or line.startswith("$ ")]
    start = r"(?:^ *|(?:sudo(?: -u \S+)?|nohup|timeout \d+|ssh \S+|[-$&|;]|run:) +|[('=]|bin/)jetwatt +"
    for piece in pieces:
        for found in re.finditer(start + r"(?=(.*))", re.sub(r"(^|\s)#.*", "", piece)):
            words = re.sub(r'"[^"]*"', "TEXT", found[1])
            yield shlex.split(re.split(r"\s--(?:\s|$)|\s[|&>]|[;')]", words)[0], posix=False)


def unknown_words(words):
    commands = re.findall(r"(?m)^  (\w[\w-]*)  ", help_of())
    if not words or words[0].isupper() or words[0] in ("--help", "--version"):
        return []
    command = next((word for word in words if word in commands), None) if words[0].startswith("-") else words[0]
    if command not in commands:
        return [words[0]]
    options = ",".join(re.findall(r"(?m)^  (-\S+)", help_of(command))).split(",")
    typed = [word.strip("[]").partition("=")[0] for word in words]
    return [word for word in typed if re.match(r"--?[a-z]", word) and word not in options]


class Manual(unittest.TestCase):
    maxDiff = None

    def test_every_link_resolves(self):
        links = [(page, link) for page in PAGES
                 for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", INLINE.sub("", FENCED.sub("", page.read_text())))]
        self.assertGreater(len(links), 100)
        self.assertEqual([f"{name(page)}: {link}" for page, link in links if not resolves(page.parent, link, page)], [])

    def test_every_page_that_a_file_names_exists(self):
        folders = [path for path in SOURCE.iterdir() if path.name not in ("build", "shared", ".git")]
        files = [file for path in folders for file in (path, *path.rglob("*")) if file.is_file()]
        named = [(file, link) for file in files
                 for link in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(errors="replace"))]
        self.assertTrue(named)
        self.assertEqual([f"{name(file)}: {link}" for file, link in named if not resolves(SOURCE, link)], [])

    def test_the_index_lists_every_page_of_the_reference(self):
        index = (SOURCE / "docs/reference/README.md").read_text()
        self.assertEqual([page.name for page in SOURCE.glob("docs/reference/*.md") if f"({page.name})" not in index],
                         ["README.md"])

    def test_it_is_short(self):
        words = {name(page): len(page.read_text().split()) for page in PAGES}
        guides = {page: count for page, count in words.items() if page.startswith("docs/guides/")}
        self.assertTrue(guides)
        self.assertEqual({page: count for page, count in guides.items() if count >= MOST_GUIDE_WORDS}, {})
        self.assertLess(sum(count for page, count in words.items() if not page.startswith("docs/reference/")),
                        MOST_WORDS)

    def test_its_commands_and_options_exist(self):
        self.assertEqual([f"{name(page)}: {word} in jetwatt {' '.join(words)}" for page in PAGES
                          for words in command_lines(page.read_text()) for word in unknown_words(words)], [])

    def test_a_wrong_command_line_would_be_found(self):
        page = ("Run `sudo jetwatt saok` or `jetwatt soak\n--durration 1m`.\n"
                "```sh\njetwatt exec --json \\\n  --bad -- ls --all && jetwatt runs -x | sort -n  # --no\n```\n")
        self.assertEqual([word for words in command_lines(page) for word in unknown_words(words)],
                         ["saok", "--durration", "--bad", "-x"])


if __name__ == "__main__":
    unittest.main()
