// The commands that people read, through the real program.
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/core/text.hpp"
#include "engine/result/json.hpp"
#include "tests/report/samples.hpp"
#include "tests/report/schema.hpp"
#include "tests/report/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/program.hpp"

using namespace opbench::test;
using nlohmann::json;
namespace engine = opbench::engine;
namespace samples = opbench::engine::samples;
namespace fs = std::filesystem;

namespace {

const std::string chatty = " --plugin " + word(binary_folder / "tests/chatty.so") + " ";
const std::string prepared = " --plugin " + word(binary_folder / "examples/prepared.so") + " ";

/// With a spec of five cases, and stored results of two.
struct Project : Folder {
  Project() {
    write("spec.yaml", R"(benchmarks:
  - {ops: [neg, abs], inputs: [[N]], grid: {N: [8]}, devices: [cpu, cuda], tags: ["=1+1", "a|b"]}
  - {ops: [exp], inputs: [[4, 4]]}
)");
    store("old.json", {samples::timed("abs/8/f32/cpu", 1500), samples::wrong("neg/8/f32/cpu")});
  }

  void store(const std::string& name, std::vector<engine::Result> results) const {
    std::ofstream out(path() / name);
    engine::write_results(out, samples::sweep(std::move(results)));
  }

  std::string output_of(const std::string& arguments) const {
    const Finished finished = opbench(arguments);
    INFO(arguments << '\n' << finished.err);
    REQUIRE(finished.status == 0);
    return finished.out;
  }

  std::string refusal_of(const std::string& arguments) const {
    const Finished finished = opbench(arguments);
    INFO(arguments << '\n' << finished.err);
    REQUIRE(finished.status == 2);
    REQUIRE(finished.out.empty());
    return finished.err;
  }

  bool has_drafts() const {
    return std::ranges::any_of(fs::directory_iterator(path()),
                               [](const fs::path& file) { return file.extension() == ".tmp"; });
  }

  /// Every byte that the command sends to a terminal.
  std::string on_terminal(const std::string& command, unsigned short columns) const {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
    const winsize size{.ws_row = 24, .ws_col = columns, .ws_xpixel = 0, .ws_ypixel = 0};
    REQUIRE(unlockpt(terminal) == 0);
    REQUIRE(ioctl(terminal, TIOCSWINSZ, &size) == 0);
    shell("unset NO_COLOR; " + command + " >" + ptsname(terminal) + " 2>&1");
    std::string bytes;
    for (char c = 0; ::read(terminal, &c, 1) == 1;) bytes += c;
    close(terminal);
    return bytes;
  }
};

json named(const json& list, const std::string& name) {
  for (const json& item : list) {
    if (item.at("name") == name) return item;
  }
  return {};
}

/// The indented `opbench run` line of a report.
std::string rerun_command(const std::string& report) {
  const std::size_t start = report.find("  opbench run ");
  REQUIRE(start != std::string::npos);
  return report.substr(start, report.find('\n', start) - start);
}

std::set<std::string> long_options(const std::string& text) {
  std::set<std::string> options;
  for (auto at = text.find("--"); at != std::string::npos; at = text.find("--", at + 2)) {
    const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz-", at);
    if (text[at + 2] != '-' && end > at + 2) options.insert(text.substr(at, end - at));
  }
  return options;
}

}  // namespace

TEST_CASE_METHOD(Project, "list shows each op with its kernels") {
  const json relu = named(json::parse(output_of("list --format JSON" + chatty))["ops"], "relu");
  CHECK(relu.at("family") == "unary");
  CHECK(relu.at("backward").is_boolean());
  CHECK(relu.at("kernels").back().dump() ==
        R"({"backend":"chatty","device":"cpu","dtypes":["f32"],"pass":"forward"})");
}

TEST_CASE_METHOD(Project, "list names every op, and what serves it, in three screens") {
  const std::string text = shell("COLUMNS=80 opbench list").out;
  INFO(text);
  CHECK(lines_of(text).size() <= 72);
  for (const std::string& line : lines_of(text)) CHECK(engine::display_width(line) <= 80);
  const std::string words = squeezed(text);
  const json ops = json::parse(output_of("list --format json")).at("ops");
  for (const json& op : ops) {
    const std::string name = op.at("name");
    CHECK_THAT(words, ContainsSubstring(" " + name + (op.at("backward") == true ? " " : "* ")));
  }
  CHECK_THAT(words, ContainsSubstring("eigen cpu forward, backward all") &&
                        ContainsSubstring("`opbench describe OP`"));
  CHECK_THAT(squeezed(output_of("list" + chatty)),
             ContainsSubstring("chatty cpu forward neg, relu "));
}

TEST_CASE_METHOD(Project, "help fits a terminal of 80 columns") {
  const std::string help = shell(R"(export COLUMNS=80; opbench --help
for command in $(opbench --help | sed -n '/^  check/,$s/^  \([a-z][a-z]*\) .*/\1/p'); do
  opbench $command --help
done)")
                               .out;
  CHECK_THAT(help, ContainsSubstring("--sbatch"));
  for (const std::string& line : lines_of(help)) {
    INFO(line);
    CHECK(engine::display_width(line) <= 80);
  }
}

TEST_CASE_METHOD(Project, "a plugin with an undefined symbol is told which, and what to link") {
  const auto refusal_for = [&](const std::string& name) {
    return refusal_of("list --plugin " + word(binary_folder / "tests" / name));
  };
  CHECK_THAT(
      refusal_for("lacks_library.so"),
      ContainsSubstring("`mine::tuned(float const*, long)` is undefined in lacks_library.so") &&
          ContainsSubstring("library that defines it") && !ContainsSubstring("--cflags") &&
          !ContainsSubstring("extern"));
  CHECK_THAT(refusal_for("lacks_c_linkage.so"),
             ContainsSubstring("`tuned(int)`") && ContainsSubstring(R"(extern "C")"));
  CHECK_THAT(refusal_for("lacks_openmp.so"),
             ContainsSubstring("omp_get_max_threads") && ContainsSubstring("-fopenmp"));
  // Whether the loader reallocates its message depends on its length.
  for (const std::size_t length : {1, 40, 80, 160}) {
    const fs::path copy = path() / (std::string(length, 'x') + ".so");
    fs::copy_file(binary_folder / "tests/lacks_library.so", copy);
    CHECK_THAT(refusal_of("list --plugin " + word(copy)), ContainsSubstring("is undefined"));
  }
  write("source.so", std::string(100, 'x'));
  CHECK_THAT(refusal_of("list --plugin source.so"), ContainsSubstring("-shared -fPIC"));
}

TEST_CASE_METHOD(Project, "list gives a spec's ids in order, and nothing else") {
  CHECK(output_of("list spec.yaml --device cpu") ==
        "neg/8/f32/cpu\nabs/8/f32/cpu\nexp/4x4/f32/cpu\n");
  CHECK(output_of("list --op exp --inputs 3x5 --dtype half") == "exp/3x5/f16/cpu\n");
  const json cases = json::parse(output_of("list spec.yaml --format json"))["cases"];
  REQUIRE(cases.size() == 5);
  CHECK(cases[0].at("id") == "neg/8/f32/cpu");
  CHECK(cases[0].at("params").dump() == R"({"N":8})");
  CHECK(cases[4].at("source") == "spec.yaml:3");
}

TEST_CASE_METHOD(Project, "list counts tags and finds uncovered ops") {
  CHECK(squeezed(output_of("list --tags spec.yaml")) == "tag cases =1+1 4 a|b 4 (untagged) 1");
  CHECK(json::parse(output_of("list --tags spec.yaml --format json")).dump() ==
        R"({"tags":[{"cases":4,"name":"=1+1"},{"cases":4,"name":"a|b"}],"untagged":1})");
  write("refused.yaml", "benchmarks: [{ops: [add], inputs: [[2], [3]]}]");
  const std::string uncovered = output_of("list --uncovered spec.yaml refused.yaml");
  CHECK_THAT(uncovered, ContainsSubstring("\nadd\n") && !ContainsSubstring("\nexp\n"));
  CHECK(json::parse(output_of("list --uncovered spec.yaml --format json"))["uncovered"] ==
        json(lines_of(uncovered)));
}

TEST_CASE_METHOD(Project, "list shows back ends with their knobs") {
  const json backends =
      json::parse(output_of("list --backends --format json" + prepared))["backends"];
  CHECK(named(backends, "eigen").at("available") == true);
  CHECK(named(backends, "prepared").at("knobs").contains("tile"));
  for (const json& backend : backends)
    CHECK(backend.at("available") == backend.at("reason").is_null());
  CHECK_THAT(squeezed(output_of("list --backends" + prepared)), ContainsSubstring("knobs: tile="));
}

TEST_CASE_METHOD(Project, "list refuses what it cannot do") {
  CHECK_THAT(refusal_of("list --format csv"), ContainsSubstring("table, json"));
  CHECK_THAT(refusal_of("list --tags --uncovered spec.yaml"), ContainsSubstring("one of them"));
  CHECK_THAT(refusal_of("list --backends spec.yaml"), ContainsSubstring("takes no spec"));
  CHECK_THAT(refusal_of("list --tags"), ContainsSubstring("name a spec"));
}

TEST_CASE_METHOD(Project, "describe shows inputs, attributes, bound and kernels") {
  CHECK_THAT(squeezed(output_of("describe HardShrink" + prepared)),
             ContainsSubstring("inputs [[M, N]] default axes {M: 512, N: 512}") &&
                 ContainsSubstring("lambd number 0.5") && ContainsSubstring("error bound exact") &&
                 ContainsSubstring("prepared cpu forward f32"));
  CHECK_THAT(refusal_of("describe sigmod"), ContainsSubstring("did you mean 'sigmoid'"));
}

TEST_CASE_METHOD(Project, "a filter that matches nothing is named, with a near match") {
  for (const std::string command : {"list spec.yaml", "run spec.yaml", "report old.json"}) {
    CHECK_THAT(refusal_of(command + " --op abz"),
               ContainsSubstring("--op") && ContainsSubstring("abz") && ContainsSubstring("abs"));
  }
}

TEST_CASE_METHOD(Project, "report joins files, selects, and writes every format") {
  store("new.json", {samples::timed("abs/8/f32/cpu", 2500), samples::timed("exp/8/f32/cpu", 1)});
  store("empty.json", {});
  CHECK(
      output_of("report old.json new.json empty.json --op abs -o a.json -o a.CSV -o a.md").empty());
  const engine::Results joined = engine::read_results(path() / "a.json");
  REQUIRE(joined.results.size() == 2);
  CHECK(joined.results[1].context == 1);
  CHECK_THAT(read("a.CSV"), ContainsSubstring("\nabs/8/f32/cpu,eigen,ok,,2500,"));
  CHECK_THAT(read("a.md"), ContainsSubstring("| abs/8/f32/cpu | 2 | 2.500 µs |"));
  output_of("report old.json -o same.json");
  CHECK(read("same.json").starts_with(read("old.json").substr(0, read("old.json").rfind("\n]}"))));
  CHECK(shell("cat old.json | opbench report /dev/stdin --format json").out == read("same.json"));
  CHECK(output_of("report empty.json") == "0 cases\n");
  CHECK_THAT(output_of("report new.json old.json"),
             ContainsSubstring("opbench run old.json --case neg/"));
}

TEST_CASE_METHOD(Project,
                 "report refuses what is not a result file, and never replaces its input") {
  CHECK_THAT(refusal_of("report spec.yaml"), ContainsSubstring("spec.yaml: this is a spec"));
  CHECK_THAT(refusal_of("report absent.json"), ContainsSubstring("absent.json: No such file"));
  CHECK_THAT(refusal_of("report old.json --op abs -o ./old.json"),
             ContainsSubstring("would replace"));
}

TEST_CASE_METHOD(Project, "a cut, newer or foreign file is named as such by whatever reads it") {
  output_of("run --op relu --inputs 8 -o whole.json" + quickly);
  const std::string whole = read("whole.json");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {whole.substr(0, whole.size() - 40), "is cut short"},
           {whole.substr(0, 15), "is cut short"},
           {"", "is empty"},
           {std::string(whole).replace(whole.find('1'), 1, "2"), "has version 2"},
           {output_of("report whole.json --format gbench"), "is Google Benchmark's JSON"},
           {R"({"schemaVersion": 1, "traceEvents": [{"ph": "X"}]})", "opbench import"},
           {std::string("SQLite format 3\0\x10", 17), "is an SQLite database"},
           {"\x1f\x8b\x08", "gunzip"}}) {
    write("bad.json", text);
    for (const std::string command : {"report", "run", "compare whole.json", "merge"}) {
      CHECK_THAT(refusal_of(command + " bad.json"),
                 ContainsSubstring("bad.json:") && ContainsSubstring(cause));
    }
  }
}

TEST_CASE_METHOD(Project, "what trips the gate between back ends fails in JUnit, now and later") {
  const std::string run =
      "run --op abs,relu --inputs 8 --backend eigen,prepared" + prepared + in_two_rounds;
  CHECK(opbench(run + "--max-slowdown 5% -o a.json -o a.xml").status == 1);
  CHECK_THAT(read("a.xml"), ContainsSubstring(R"(<failure type="missing")"));
  CHECK(output_of("report a.json --format junit") == read("a.xml"));
  CHECK_THAT(opbench(run + "--format junit").out,
             ContainsSubstring("<skipped") && !ContainsSubstring(R"(type="missing")"));
}

TEST_CASE_METHOD(Project, "outputs are checked before anything is measured") {
  fs::create_directory(path() / "folder.json");
  fs::create_symlink("old.json", path() / "link.json");
  const std::string before = read("old.json");
  for (const auto& [arguments, cause] : {std::pair{"-o absent/a.json", "there is no folder"},
                                         {"-o old.json/a.json", "old.json/a.json: "},
                                         {"-o folder.json", "this is a folder"},
                                         {"-o a.jsn", "end the name with one of"},
                                         {"-o old.json -o link.json", "the same file"},
                                         {"--format xlsx", "unknown format 'xlsx'"}}) {
    CHECK_THAT(refusal_of("run --op relu" + chatty + arguments),
               ContainsSubstring(cause) && !ContainsSubstring("chatter"));
  }
  // A limit on the size of files stands in for a full disk; a pipe is not subject to it.
  CHECK_THAT(shell("(trap '' XFSZ; ulimit -f 0; opbench run --op relu -o old.json 2>&1) | cat").out,
             ContainsSubstring("old.json: cannot be written: File too large"));
  CHECK(read("old.json") == before);
  CHECK_FALSE(has_drafts());
}

TEST_CASE_METHOD(Project, "a disk that fills up leaves the old file, and the others are tried") {
  engine::Result large = samples::timed("abs/8/f32/cpu", 1500);
  large.rounds.resize(1000);
  store("large.json", {large});
  const std::string before = read("old.json");
  const Finished finished =
      shell("trap '' XFSZ; ulimit -f 8; opbench report large.json -o old.json -o small.csv");
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, ContainsSubstring("old.json: could not be written"));
  CHECK(read("old.json") == before);
  CHECK(lines_of(read("small.csv")).size() == 2);
  CHECK_FALSE(has_drafts());
}

TEST_CASE_METHOD(Project, "an output keeps its permissions, and stays a link or a pipe") {
  write("private.csv", "old");
  fs::permissions(path() / "private.csv", fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink("private.csv", path() / "link.csv");
  fs::create_symlink("later.csv", path() / "early.csv");
  const Finished finished = shell(
      "mkfifo pipe.csv; timeout 60 cat pipe.csv & "
      "opbench report old.json -o link.csv -o early.csv -o pipe.csv; wait");
  REQUIRE(lines_of(finished.out).size() == 3);
  CHECK(read("private.csv") == finished.out);
  CHECK(read("later.csv") == finished.out);
  CHECK(fs::status(path() / "private.csv").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
  CHECK(fs::is_symlink(path() / "link.csv"));
  CHECK(fs::is_fifo(path() / "pipe.csv"));
}

TEST_CASE_METHOD(Project, "piped JSON follows the schema, whatever is logged or printed",
                 "[valijson]") {
  const Finished finished = opbench("run spec.yaml --format json -o a.json" + chatty + quickly);
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, ContainsSubstring("chatter") && !ContainsSubstring("\r"));
  CHECK(follows_schema(json::parse(finished.out)));
  CHECK(finished.out == read("a.json"));
  CHECK(output_of("report a.json --format json") == finished.out);
  CHECK_THAT(output_of("report a.json --format csv"), ContainsSubstring(R"("'=1+1,a|b")"));
}

TEST_CASE_METHOD(Project, "the command under a failure reruns it") {
  fs::rename(path() / "spec.yaml", path() / "it's $HOME.yaml");
  const std::string spec = word("it's $HOME.yaml") + " --op neg --set N=9";
  const std::string ad_hoc = "--op neg --inputs 9 --cache cold --seed 7";
  for (const std::string& cases : {spec, ad_hoc, spec + " -o 'a b.json'"}) {
    const std::string report = opbench("run " + cases + chatty + quickly).out;
    INFO(report);
    CHECK_THAT(report, ContainsSubstring(R"(| chatter \x1b[31m)"));
    const Finished again = shell(rerun_command(report) + quickly);
    CHECK(again.status == 1);
    CHECK_THAT(again.out,
               ContainsSubstring("wrong: neg/9/f32/cpu") && ContainsSubstring("1 case: 1 wrong"));
  }
}

TEST_CASE_METHOD(Project, "a command that is pasted from a narrow terminal reruns its case") {
  const std::string report = on_terminal(
      "NO_COLOR=1 opbench run --op neg --inputs 9 --cache cold --seed 7" + chatty + quickly, 80);
  INFO(report);
  const std::size_t start = report.find("  opbench run ");
  REQUIRE(start != std::string::npos);
  std::string pasted = report.substr(start, report.find("\r\n\r\n", start) - start);
  std::erase(pasted, '\r');
  for (const std::string& line : lines_of(pasted)) {
    if (line.find("chatty.so") == std::string::npos) CHECK(line.size() <= 80);  // Any length.
  }
  CHECK(lines_of(pasted).size() > 1);
  CHECK_THAT(shell(pasted + quickly).out, ContainsSubstring("wrong: neg/9/f32/cpu/cold"));
}

TEST_CASE_METHOD(Project, "report reads the journal of an interrupted sweep") {
  const Finished stopped = shell(
      "opbench run --op abs --inputs 8 --rounds 2 --spread 1h -o a.json & "
      "while kill -0 $! && ! grep -qs '\"first\"' a.json.journal; do sleep 0.02; done; "
      "kill $!; wait $!");
  CHECK(stopped.status == 130);
  CHECK_THAT(output_of("report a.json.journal"), ContainsSubstring("unfinished (1 case)"));
}

TEST_CASE_METHOD(Project, "a terminal gets its own width and colour, unless NO_COLOR is set") {
  CHECK_THAT(on_terminal("opbench report old.json", 100), ContainsSubstring("\x1b[1;31mwrong"));
  CHECK_THAT(on_terminal("NO_COLOR=1 opbench report old.json", 100),
             ContainsSubstring("limit") && !ContainsSubstring("\x1b"));
  CHECK_THAT(on_terminal("opbench report old.json", 50), !ContainsSubstring("limit"));
  CHECK_THAT(shell("COLUMNS=50 opbench report old.json").out,
             !ContainsSubstring("limit") && !ContainsSubstring("\x1b"));
}

TEST_CASE_METHOD(Project, "an error is broken between words on a terminal, and nowhere else") {
  const std::vector<std::string> lines = lines_of(on_terminal("NO_COLOR=1 opbench list unari", 70));
  REQUIRE(lines.size() > 1);
  for (const std::string& line : lines) CHECK(line.size() <= 71);  // With its CR.
  CHECK_THAT(engine::joined(lines), ContainsSubstring("`opbench list --specs`"));
  const std::string piped = shell("COLUMNS=70 opbench list unari").err;
  CHECK(piped == squeezed(engine::joined(lines, " ")) + "\n");
}

TEST_CASE_METHOD(Project, "the progress bar fits the terminal, and leaves nothing behind") {
  const std::string bytes =
      on_terminal(on_simulated_clock +
                      "NO_COLOR=1 opbench run --op relu --inputs 8 --rounds 3 --spread 9s" + chatty,
                  60);
  CHECK_THAT(bytes, ContainsSubstring("s left") && ContainsSubstring("█"));
  CHECK_THAT(bytes, ContainsSubstring("\rchatter \\x1b[31m\r\n") && !ContainsSubstring("\x1b"));
  const std::string wipe = "\r" + std::string(59, ' ') + "\r";
  for (std::string line : lines_of(bytes)) {
    line.pop_back();  // The terminal's own carriage return.
    const std::size_t last = line.rfind('\r');
    if (last != std::string::npos) CHECK(line.substr(0, last + 1).ends_with(wipe));
    std::ranges::replace(line, '\r', '\n');
    for (const std::string& frame : lines_of(line)) {
      if (frame.find("░") != std::string::npos) CHECK(engine::display_width(frame) == 59);
    }
  }
}

TEST_CASE_METHOD(Project, "the manual and --help name the same commands and options") {
  const std::string manual = read_file(source_folder / "docs/commands.md");
  std::string help = output_of("--help");
  std::size_t commands = 0;
  for (const std::string& line : lines_of(help.substr(help.find("\n  check")))) {
    const std::string command = squeezed(line.substr(0, 20));
    if (command.empty()) continue;
    CHECK_THAT(manual, ContainsSubstring("\n## " + command + "\n"));
    const std::string own = output_of(command + " --help");
    const std::size_t heading = own.find("Positionals:\n");
    if (heading != std::string::npos) {  // A newer CLI11 refuses an argument named as an option is.
      std::string word;
      std::istringstream(own.substr(heading)) >> word >> word;
      CHECK(own.find("  --" + word + " ") == std::string::npos);
    }
    help += own;
    ++commands;
  }
  for (const std::string part : {"add", "show", "check", "accept"}) {
    help += output_of("history " + part + " --help");
  }
  CHECK(commands >= 5);
  CHECK(long_options(manual) == long_options(help));
}

TEST_CASE_METHOD(Project, "the manual gives the defaults that --help gives") {
  const std::string manual = read_file(source_folder / "docs/commands.md");
  const std::string help = squeezed(output_of("run --help"));
  const std::size_t start = help.find("Check:");
  REQUIRE(help.find('[', start) != std::string::npos);
  for (auto at = help.find('[', start); at != std::string::npos; at = help.find('[', at + 1)) {
    const std::size_t option = help.rfind("--", at);
    const std::size_t end = help.find(' ', help.find(' ', option) + 1);
    CHECK_THAT(manual, ContainsSubstring("| `" + help.substr(option, end - option) + "` | " +
                                         help.substr(at + 1, help.find(']', at) - at - 1) + " |"));
  }
}

TEST_CASE_METHOD(Project, "the manual names every CSV column") {
  const std::string manual = read_file(source_folder / "docs/results.md");
  std::istringstream titles(lines_of(output_of("report old.json --format csv")).at(0));
  std::size_t place = manual.find("## CSV");
  for (std::string title; std::getline(titles, title, ',');) {
    INFO(title);
    place = manual.find("`" + title + "`", place);
    REQUIRE(place != std::string::npos);
  }
}
