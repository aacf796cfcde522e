"""Two daemons with one state folder."""
import signal
import unittest

from harness import Case, eventually


class TwoDaemons(Case):
    def test_only_one_records_and_the_other_takes_over_at_a_reload(self):
        self.site.board()
        with self.site.daemon() as first:
            eventually(lambda: self.site.run("show", "--since", "1m").returncode == 0)
            self.site.env["JETWATT_SOCKET"] += "2"
            with self.site.daemon() as second:
                eventually(lambda: "another daemon records" in second.log())
                self.assertEqual([daemon.scrape().get("recorder_up") for daemon in (first, second)], [1, 0])
                first.terminate()
                first.wait(30)
                until_stop = self.site.json("show", "--since", "5m")["phases"][0]["seconds"]
                second.send_signal(signal.SIGHUP)
                eventually(lambda: self.site.json("show", "--since", "5m")["phases"][0]["seconds"] > until_stop + 1)
        stretch = self.site.json("show", "--since", "5m")
        self.assertLessEqual(stretch["phases"][0]["seconds"], stretch["seconds"] + 0.1)


if __name__ == "__main__":
    unittest.main()
