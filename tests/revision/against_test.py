#!/usr/bin/env python3
"""`run --against`, on a repository whose plugin is a thin shell on a library."""

import signal
import subprocess
import time
import unittest

from scratch import BUILT, LARGE, OPBENCH, PLUGIN, PYTHON_PLUGIN, SMALL, Finished, Scratch


class Against(Scratch):
    def against(self, *words: object, revision: str = "main") -> Finished:
        return self.timed("run", *BUILT, "--against", revision, *words)

    def everything_in_git(self) -> dict[str, bytes]:
        files = (self.root / ".git").rglob("*")
        return {str(file): file.read_bytes() for file in files if file.is_file()}

    def test_uncommitted_work_is_gated_at_two_percent_and_left_alone(self) -> None:
        self.edit(small=101_000)
        self.git("add", "k.c")
        self.edit(small=101_000, large=103_000)
        before = self.everything_in_git()
        self.environment["GIT_INDEX_FILE"] = str(self.root / ".git/index")  # As in a hook.
        done = self.against()
        self.assertEqual((done.status, done.findings), (1, [("slower", LARGE)]))
        self.assertEqual([r["backend"] for r in done.json["results"]], ["mine", "mine"])
        self.assertAlmostEqual(done.json["results"][1]["baseline"]["value"], 1.03, 3)
        revision = done.json["contexts"][0]["revision"]
        self.assertEqual(revision, {"commit": self.first, "dirty": True})
        self.assertEqual(self.everything_in_git(), before)
        self.assertIn("103000", (self.root / "k.c").read_text())

        again = self.against("--max-slowdown", "5%")
        self.assertEqual(again.status, 0, again.err)
        self.assertIn("First", done.err)
        self.assertNotIn("First", again.err)  # It is cached,
        self.environment["CFLAGS"] = "-O3"
        self.assertIn("First", self.against().err)  # but not for other flags.

    def test_only_the_pair_is_gated(self) -> None:
        done = self.against("--backend", "eigen,mine")
        self.assertEqual(done.findings, [])
        self.assertEqual(done.json["results"][1]["ratio"]["verdict"], "slower")
        self.assertEqual(done.json["results"][1]["baseline"]["verdict"], "same")
        self.assert_refused(self.against("--backend", "eigen"), "leaves out mine")

    def test_a_regression_gives_the_command_that_bisects_it(self) -> None:
        self.commit("Harmless")
        self.edit(large=110_000)
        guilty = self.commit("Guilty")
        last = self.commit("Harmless too")
        (finding,) = self.against(revision=self.first).json["findings"]
        self.assertEqual(finding["commits"], f"{self.first[:10]}..{last[:10]}")
        command = finding["bisect"].replace("opbench", f"'{OPBENCH}'", 1)
        self.assertEqual(self.call("sh", "-c", command + " --format json").json["commit"], guilty)

    def test_a_new_or_mended_kernel_passes_and_a_lost_or_broken_one_fails(self) -> None:
        for kernels, answer, kind in ((0, "-x[i]", "missing"), (1, "x[i]", "wrong")):
            self.edit(kernels=kernels, answer=answer)
            done = self.against(revision=self.first)
            self.assertEqual(done.findings[:2], [(kind, SMALL), (kind, LARGE)])
            self.commit("Worse")
            self.edit()
            done = self.against()
            self.assertEqual(done.findings, [])
            self.assertEqual(done.json["results"][0]["baseline"]["verdict"], "new")

    def test_an_older_build_that_only_crashes_clears_nothing(self) -> None:
        self.edit(answer="*(volatile float*)0")
        self.commit("Crashes")
        self.edit()
        self.assertEqual(self.against().findings, [("undecided", None)])

    def test_the_older_build_never_runs_the_newer_library(self) -> None:
        self.link_with("")
        self.commit("Found by the library path")
        self.environment["LD_LIBRARY_PATH"] += f":{self.root}/build"
        self.edit(large=110_000)
        self.assertEqual(self.against().findings, [("slower", LARGE)])

        self.edit()
        self.link_with(f"-Wl,--disable-new-dtags,-rpath,'{self.root}/build'")
        self.commit("Found by its whole path")
        self.edit(large=110_000)
        self.assert_refused(self.against(), "loads the working tree's")

        self.link_with('-Wl,--disable-new-dtags,-rpath,"$HOME"; cp build/libk.so "$HOME"')
        self.commit("Installed")
        self.assert_refused(self.against(), "outside its checkout")

    def test_a_python_plugin_imports_its_own_revision(self) -> None:
        self.write("bench/mine.py", PYTHON_PLUGIN)
        self.write("src/library/__init__.py", "")
        self.write("src/library/kernels.py", "def neg(x):\n    return x + 0\n")
        self.commit("Wrong")
        self.write("src/library/kernels.py", "def neg(x):\n    return -x\n")
        # As an editable install does it.
        self.write("../site/sitecustomize.py", f"import sys\nsys.path.append('{self.root}/src')\n")
        self.environment["PYTHONPATH"] = str(self.home / "site")
        done = self.timed(
            "run", "bench.yaml", "--plugin", "bench/mine.py", "--against", "main", "--rounds", "2"
        )
        entry = done.json["results"][0]
        self.assertEqual((entry["status"], entry["predecessor"]["status"]), ("ok", "wrong"))

    def test_a_link_into_the_working_tree_is_refused(self) -> None:
        self.write("real.py", PYTHON_PLUGIN)
        self.write("library/kernels.py", "def neg(x):\n    return -x\n")
        (self.root / "mine.py").symlink_to(self.root / "real.py")
        self.commit("Linked")
        self.write("real.py", PYTHON_PLUGIN + "# Edited\n")
        done = self.timed("run", "bench.yaml", "--plugin", "mine.py", "--against", "main")
        self.assert_refused(done, "loads the working tree's")

    def test_a_submodule_is_at_the_revisions_commit(self) -> None:
        self.git("clone", "-q", ".", "../inner")
        self.git("submodule", "add", "-q", "--name", "other name", "../inner", "inner")
        self.link_with("-Wl,-rpath,'$ORIGIN'; git describe --always", source="inner/k.c")
        self.commit("With a submodule")
        self.edit("inner/k.c", small=110_000)
        self.git("-C", "inner", "commit", "-qam", "Slower")
        self.assertEqual(self.against().findings, [("slower", SMALL)])

        self.git("rm", "-qf", "inner")
        self.link_with("-Wl,-rpath,'$ORIGIN'")
        self.environment["CFLAGS"] = "-O3"
        self.assertEqual(self.against().findings, [])

    def test_a_shallow_clone_works_as_far_as_it_reaches(self) -> None:
        self.commit("Second")
        self.edit(small=110_000)
        self.commit("Third")
        self.git("clone", "-q", "--depth", "2", self.root.as_uri(), "../shallow")
        self.root = self.home / "shallow"
        self.assertEqual(self.against(revision="HEAD^").findings, [("slower", SMALL)])
        self.assert_refused(self.against(revision=self.first), "this clone is shallow")

    def test_what_cannot_be_compared_is_refused(self) -> None:
        self.assert_refused(self.against(revision="mian"), "no such commit")
        self.assert_refused(self.against(revision=""), "empty")
        self.assert_refused(self.against("--quick"), "too rough")
        self.assert_refused(self.timed("run", *PLUGIN, "--against", "main"), "--build make")
        absolute = ("--build", f"cd '{self.root}' && sh build.sh", "--against", "main")
        self.assert_refused(self.timed("run", *PLUGIN, *absolute), "give a relative path")
        self.write("k.c", "#error unfinished\n")
        self.assert_refused(self.against(), "the working tree does not build")
        broken = self.commit("Broken")
        self.edit()
        self.assert_refused(self.against(), "#error unfinished")
        self.assertEqual(list(self.cache.glob(broken[:10] + "*")), [])

    def test_ctrl_c_in_a_build_leaves_nothing(self) -> None:
        self.write("build.sh", 'sleep 600 & echo $! >"$HOME/p"; mv "$HOME/p" "$HOME/pid"; wait\n')
        self.commit("Slow to build")
        self.write("build.sh", "")
        words = [str(OPBENCH), "run", *BUILT, "--against", "main"]
        with subprocess.Popen(
            words, cwd=self.root, env=self.environment, stderr=subprocess.DEVNULL
        ) as run:
            while not (self.home / "pid").exists() and run.poll() is None:
                time.sleep(0.01)
            run.send_signal(signal.SIGINT)
        self.assertEqual(run.returncode, 130)
        self.assertEqual(list(self.cache.iterdir()), [])
        state = self.call("cat", f"/proc/{(self.home / 'pid').read_text().strip()}/stat").out
        self.assertNotIn("(sleep) S", state)

    def test_a_finding_says_when_the_code_only_moved(self) -> None:
        # The samples need real time, and the clock's own costs are data.
        def message(**changes: object) -> str:
            self.edit(
                "k.c",
                **{"answer": "({ for (volatile int k = 0; k < 9000; ++k); -x[i]; })"} | changes,
            )
            findings = self.against("--case", SMALL).json["findings"]
            return str(findings[0]["message"]) if findings else ""

        message()
        self.commit("Takes real time")
        self.assertIn("only moved", message(small=110_000, padding=17))
        self.assertRegex(message(small=110_000), r"slower on mine than in main \(\w+\)$")
        other = "({ for (volatile int k = 0; k < 9001; ++k); -x[i]; })"
        self.assertRegex(message(small=110_000, padding=17, answer=other), r"main \(\w+\)$")


if __name__ == "__main__":
    unittest.main()
