"""Packs the build that is there, and installs it in a scratch root. No service starts, and nothing is compiled."""
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, CPU_SOAK, SOURCE, Case


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}: exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout


def scratch(case):
    folder = tempfile.TemporaryDirectory(prefix="jetwatt-")
    case.addClassCleanup(folder.cleanup)
    return Path(folder.name)


@unittest.skipUnless(all(map(shutil.which, ["dpkg-shlibdeps", "fakeroot", "file", "systemd-sysusers"])),
                     "needs dpkg-dev, fakeroot, file and systemd")
class Package(Case):
    @classmethod
    def setUpClass(cls):
        folder = scratch(cls)
        run("cpack", "-B", folder, "-D", "CPACK_DEBIAN_COMPRESSION_TYPE=gzip", cwd=BIN.parent, umask=0o022)
        cls.deb, = folder.glob("jetwatt_*.deb")

    def setUp(self):
        super().setUp()
        self.image = self.site.folder / "image"
        for folder in ["var/lib/dpkg", "var/log", "etc"]:
            (self.image / folder).mkdir(parents=True)

    def dpkg(self, *args):
        run("fakeroot", "dpkg", f"--root={self.image}", f"--log={self.image}/var/log/dpkg.log",
            "--force-script-chrootless,depends,confold", *args,
            env=os.environ | {"PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"})

    def jetwatt(self, *args):
        env = self.site.env | {"JETWATT_CONFIG": str(self.image / "etc/jetwatt/jetwatt.yaml"),
                               "JETWATT_STATE_DIR": str(self.image / "var/lib/jetwatt")}
        return json.loads(run(self.image / "usr/bin/jetwatt", *args, "--json", env=env, cwd="/"))

    def next_release(self):
        """The same package with a higher version, and another default configuration."""
        tree, deb = self.site.folder / "next", self.site.folder / "next.deb"
        run("dpkg-deb", "--raw-extract", self.deb, tree)
        control = tree / "DEBIAN/control"
        control.write_text(re.sub(r"(?m)^Version: .*", r"\g<0>+1", control.read_text()))
        with open(tree / "etc/jetwatt/jetwatt.yaml", "a") as config:
            config.write("# A new comment.\n")
        run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, deb)
        return deb

    def test_install_soak_upgrade_remove_purge(self):
        self.site.board()
        self.dpkg("--install", self.deb)
        groups = (self.image / "etc/group").read_text()
        for group in ["video", "render", "gpio"]:
            self.assertRegex(groups, rf"(?m)^{group}:.*:jetwatt$")
        self.assertEqual((self.image / "run/jetwatt").stat().st_mode & 0o777, 0o775)
        links = self.image / "etc/systemd/system"
        self.assertEqual({link.name for link in links.glob("*.wants/*")},
                         {"jetwatt.service", "jetwatt-restore.service"})

        config = self.image / "etc/jetwatt/jetwatt.yaml"
        config.write_text("budget: 17W\n")
        first = self.jetwatt(*CPU_SOAK, "--duration", "1s")
        self.assertEqual(first["verdict"], "pass")

        (links / "multi-user.target.wants/jetwatt.service").unlink()
        self.dpkg("--install", self.next_release())
        self.assertEqual(config.read_text(), "budget: 17W\n")
        self.assertEqual(self.jetwatt("show", "last"), first)
        self.assertEqual(list(links.glob("*.wants/jetwatt.service")), [], "a disabled daemon stays so")
        second = self.jetwatt(*CPU_SOAK, "--duration", "1s")
        self.assertEqual((second["id"], second["phases"][-1]["budget"]["watts"]), (first["id"] + 1, 17))

        history = self.image / "var/lib/jetwatt/history.db"
        self.dpkg("--remove", "jetwatt")
        self.assertEqual([config.exists(), history.exists(), (self.image / "usr/bin/jetwatt").exists()],
                         [True, True, False])
        self.dpkg("--purge", "jetwatt")
        self.assertEqual([config.exists(), history.exists(), list(links.glob("*.wants/*"))], [False, False, []])

    def test_depends_on_what_the_programs_load(self):
        depends = run("dpkg-deb", "--field", self.deb, "Depends")
        for package in ["libopenblas0", "libsystemd0", "libsqlite3", "libyaml-cpp",
                        "libgpiod", "libpugixml", "libutf8proc"]:
            self.assertIn(package, depends)
        self.assertEqual("prometheus" in depends, "libprometheus" in run("ldd", BIN / "jetwatt"))
        self.assertEqual("libcublas" in run("dpkg-deb", "--field", self.deb, "Recommends"),
                         b"libcublasLt.so" in (BIN / "jetwatt-worker").read_bytes())

    def test_holds_only_roots_files_with_the_plans_and_dashboards(self):
        listing = run("dpkg-deb", "--contents", self.deb)
        for line in listing.splitlines():
            self.assertRegex(line, r"^.rw.r-.r-. root/root .* \./(usr|etc)/")
        self.assertIn("./usr/libexec/jetwatt/libjetwatt-trace.so\n", listing)
        for file in (SOURCE / "config").glob("*/**/*.*"):
            self.assertIn(f"./usr/share/jetwatt/{file.relative_to(SOURCE / 'config')}\n", listing)

    def test_holds_the_whole_manual(self):
        listing = run("dpkg-deb", "--contents", self.deb)
        for file in [*SOURCE.glob("*.md"), *SOURCE.glob("docs/**/*.*")]:
            self.assertIn(f"./usr/share/doc/jetwatt/{file.relative_to(SOURCE)}\n", listing)


class Installed(Case):
    """`cmake --install` into a private prefix."""

    @classmethod
    def setUpClass(cls):
        cls.prefix = scratch(cls)
        run("cmake", "--install", BIN.parent, "--prefix", cls.prefix)
        cls.units = cls.prefix / "lib/systemd/system"

    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=(jetwatt "$@"); COMP_CWORD=$#; _jetwatt; echo "${COMPREPLY[@]}"'
        return run("bash", "-c", script, self.prefix / "share/bash-completion/completions/jetwatt", *words).split()

    @unittest.skipUnless(shutil.which("systemd-analyze"), "needs systemd")
    def test_units_verify(self):
        names = ["jetwatt.service", "jetwatt-restore.service", "jetwatt-soak@nightly.service",
                 "jetwatt-soak@nightly.timer"]
        done = subprocess.run(["systemd-analyze", "verify", "--man=no", *names], capture_output=True, text=True,
                              env=os.environ | {"SYSTEMD_UNIT_PATH": f"{self.units}:"})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("jetwatt", done.stdout + done.stderr)

    @unittest.skipUnless(shutil.which("systemd-analyze"), "needs systemd")
    def test_exposure_is_three_at_most(self):
        if "--offline" not in run("systemd-analyze", "--help"):
            self.skipTest("needs systemd 250")
        for unit in ["jetwatt.service", "jetwatt-soak@.service"]:
            report = run("systemd-analyze", "security", "--offline=true", self.units / unit)
            self.assertLessEqual(float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]), 3.0, report)

    def test_a_stop_outlasts_the_longest_after_command(self):
        limit = re.search(r"TimeoutStopSec=(\d+)s", (self.units / "jetwatt.service.d/sandbox.conf").read_text())[1]
        self.site.configure(f"scheduled: {{after: {{command: [/bin/true], timeout: {int(limit) - 5}s}}}}")
        self.assertRefused(["config", "check"], "timeout")

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_man_page_and_completion_have_every_command_and_option(self):
        page = subprocess.run(["groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", "-rHY=0",
                               self.prefix / "share/man/man1/jetwatt.1"], capture_output=True, text=True)
        self.assertEqual(page.stderr, "")
        commands = re.findall(r"(?m)^  (\w[\w-]*)  ", self.site.run("--help").stdout)
        self.assertIn("soak", commands)
        self.assertEqual(self.complete(""), commands)
        for command in commands:
            options = set(re.findall(r"(?m)^  (?:-\w,)?(--[\w-]+)", self.site.run(command, "--help").stdout))
            self.assertEqual(set(self.complete(command, "--")), options)
            for words in [f"jetwatt {command}\n", *(options - {"--help"})]:
                self.assertIn(words, page.stdout)

    def test_completes_values(self):
        self.assertEqual(self.complete("--root", "/x", "soak", "--device", ""), ["cuda", "cpu"])
        self.assertEqual(self.complete("show", "l"), ["last"])
        self.assertEqual(self.complete("--config", ""), [])
        self.assertEqual(self.complete("exec", "--", "ls", "--"), [])


if __name__ == "__main__":
    unittest.main()
