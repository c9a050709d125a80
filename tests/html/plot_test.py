"""The report's plots, and the pictures that it saves."""

import base64
import struct
from xml.etree import ElementTree

from page import HOSTILE, Page
from samples import Json, entry, opbench, sweep, timed


def scaling(backend: str = "mine") -> Json:
    """`backend` scales perfectly and eigen not at all. One case is wrong."""
    results = []
    for n in 16, 64, 256:
        for threads in 1, 2:
            case = f"matmul/{n}x{n}/f32/cpu" + ("/threads=2" if threads > 1 else "")
            work: Json = {"params": {"N": n}, "flops": 1e4 * n}
            results.append(timed(case, 1e3 * n, **work))
            results.append(timed(case, 1e3 * n / threads, backend=backend, **work))
            if (n, threads) == (64, 2):
                results[-2] = entry(case, "wrong", "it differs", **work)
    return sweep(results)


class Plot(Page):
    def saved(self, kind: str) -> tuple[str, bytes]:
        """The name and the bytes of what the first chart's button downloads."""
        name, address = self.browser.evaluate(f"""new Promise(done => {{
            let blob;
            URL.createObjectURL = made => (blob = made, '#');
            HTMLAnchorElement.prototype.click = function() {{
                const reader = new FileReader();
                reader.onload = () => done([this.download, reader.result]);
                reader.readAsDataURL(blob);
            }};
            document.querySelector('[aria-label="Save as {kind}"]').click();
        }})""")
        return name, base64.b64decode(address.partition(",")[2])

    def test_it_offers_the_axes_and_measures_of_the_command(self) -> None:
        self.show(scaling(), "#plot")
        title = "matmul: throughput against N"
        self.assertEqual(self.texts("h3"), [f"{title}, 1 thread", f"{title}, 2 threads"])
        self.assertEqual(
            self.texts("[aria-label=Measure] option"), ["time", "gflops", "gbps", "speedup"]
        )
        self.assertIn("Not drawn: 1 wrong.", self.texts("p.note"))
        joins = self.each(".frame path.line", "e.getAttribute('d').replace(/[^ML]/g, '')")
        self.assertEqual(joins, ["MLL", "MLL", "MM", "MLL"])

        self.choose("Against", "threads")
        self.choose("Lines by", "N")
        self.browser.open(self.folder / "report.html", self.browser.evaluate("location.hash"))
        self.assertEqual(self.texts("h3"), ["matmul: speed-up against threads"])
        names = [f"{backend}, N = {n}" for backend in ("eigen", "mine") for n in (16, 64, 256)]
        self.assertEqual(self.texts(".legend li"), [*names, "ideal"])
        speedups = [tip.split()[-1] for tip in self.tips("matmul", 11)]
        self.assertEqual(speedups, ["1.00"] * 8 + ["2.00"] * 3)

        (command,) = self.texts(".command code")
        opbench(self.folder, *command.split()[1:])
        drawn = list(ElementTree.parse(self.folder / "figure.svg").getroot().itertext())
        self.assertLessEqual({*names, *self.texts("h3")}, set(drawn))

    def test_a_chart_is_saved_with_its_words_and_colours(self) -> None:
        self.show(scaling(HOSTILE), "#plot=matmul&y=time")
        name, text = self.saved("SVG")
        self.assertEqual(name, "matmul-time-against-N-1-thread.svg")
        self.assertNotRegex(text.decode(), r"class=|style=|var\(|currentcolor|light-dark|NaN")
        picture = ElementTree.fromstring(text)
        for words in "matmul: time against N, 1 thread", "Time of a call", "eigen", "256":
            self.assertIn(words, list(picture.itertext()))
        self.assertIn(HOSTILE, "".join(picture.itertext()))
        (colour, *_) = self.each(".frame path.line", "getComputedStyle(e).stroke")
        self.assertIn(colour, [path.get("stroke") for path in picture.iter()])

        name, png = self.saved("PNG")
        self.assertEqual((name[-4:], png[1:4]), (".png", b"PNG"))
        size = tuple(3 * int(picture.attrib[side]) for side in ("width", "height"))
        self.assertEqual(struct.unpack(">II", png[16:24]), size)
