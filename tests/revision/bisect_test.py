#!/usr/bin/env python3
"""`opbench bisect` on real repositories. bisection_test.cpp has the search itself."""

import unittest

from scratch import BUILT, LARGE, SMALL, Finished, Scratch


class Bisect(Scratch):
    def bisect(self, *words: object) -> Finished:
        return self.timed("bisect", *BUILT, "--good", self.first, *words)

    def test_it_passes_over_a_broken_build_and_tells_of_a_second_step(self) -> None:
        self.commit("Harmless")
        self.write("k.c", "#error\n")
        self.commit("Broken")
        self.edit()
        self.commit("Mended")
        self.edit(large=103_000)
        guilty = self.commit("Guilty")
        self.edit(large=103_000, small=102_500)
        self.commit("Another")
        self.edit(answer="0")  # The working tree has no part in it.
        done = self.bisect()
        self.assertEqual(done.status, 0, done.err)
        self.assertEqual((done.json["commit"], done.json["subject"]), (guilty, "Guilty"))
        self.assertEqual([case["id"] for case in done.json["cases"]], [LARGE])
        self.assertEqual([case["id"] for case in done.json["other_cases"]], [SMALL])
        self.assertIn("passing over", done.err)
        text = self.opbench("bisect", *BUILT, "--good", self.first, "--spread", "0").out
        self.assertIn(f"The first bad commit is {guilty[:10]} Guilty", text)
        self.assertIn("several steps", text)

    def test_it_follows_a_wrong_answer_into_a_merged_branch(self) -> None:
        self.git("checkout", "-qb", "topic")
        self.commit("Harmless")
        self.edit(answer="i == 100 ? 0 : -x[i]")
        guilty = self.commit("Guilty")
        self.commit("Harmless too")
        self.git("checkout", "-q", "main")
        self.commit("Meanwhile")
        self.git("merge", "-q", "--no-edit", "topic")
        found = self.bisect().json
        self.assertEqual((found["commit"], found["merge"]), (guilty, self.git("rev-parse", "HEAD")))
        self.assertEqual(
            [(case["id"], case["kind"]) for case in found["cases"]], [(LARGE, "wrong")]
        )

    def test_a_merge_is_not_blamed_for_either_of_its_lines(self) -> None:
        self.git("checkout", "-qb", "topic")
        on_topic = self.commit("Harmless")
        self.git("checkout", "-q", "main")
        self.write("k.c", "#error\n")
        broken = self.commit("Broken")
        self.edit(large=120_000)
        guilty = self.commit("Guilty")
        self.git("merge", "-q", "--no-edit", "topic")
        self.first = on_topic
        done = self.bisect()
        self.assertEqual(
            (done.status, done.json["commit"], done.json["untested"]), (1, guilty, [broken])
        )

    def test_it_names_no_single_commit_where_it_cannot_tell(self) -> None:
        self.assert_refused(self.bisect(), "does not come before")
        self.commit("Harmless")
        done = self.bisect()
        self.assertEqual((done.status, done.json["commit"]), (1, None))
        self.write("k.c", "#error\n")
        broken = self.commit("Broken")
        self.assert_refused(self.bisect(), "does not build")
        self.edit(small=110_000)
        self.commit("Mended")
        done = self.bisect()
        self.assertEqual((done.status, done.json["untested"]), (1, [broken]))


if __name__ == "__main__":
    unittest.main()
