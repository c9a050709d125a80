#include <set>

#include "tests/support/checked.hpp"

namespace opbench::test {
namespace {

using Names = std::set<std::string>;

const auto examples = source_folder / "kernels/example";

/// The manual's fenced block that starts with these words, without its last newline.
std::string manual_block(const std::string& start) {
  const std::string page = read_file(source_folder / "docs/writing-kernels.md");
  const std::size_t first = page.find("\n" + start);
  REQUIRE(first != std::string::npos);
  return page.substr(first + 1, page.find("\n```", first) - first - 1);
}

/// Saves an example under `name`, beside the specs. With no space in IFS, the manual's unquoted
/// `$(opbench --cflags)` works in any checkout.
std::string save(const std::string& example, const std::string& name) {
  return "IFS=; ln -s " + word(source_folder / "specs") + " .; cp " + word(examples / example) +
         " " + name + "\n";
}

std::string built(const std::string& plugin) {
  return " --plugin " + word(binary_folder / "examples" / plugin);
}

Names backends_of(const std::string& commands) {
  Names names;
  for (const auto& result : checked_results(commands)) {
    names.insert(result["backend"].get<std::string>());
  }
  return names;
}

TEST_CASE("the short form compiles and runs as the manual shows it") {
  CHECK(manual_block("#include <opbench/") + "\n" == read_file(examples / "relu.cpp"));
  std::string commands = manual_block("c++ ");
  commands.insert(commands.find("\nopbench run"), " >&2 || exit");
  CHECK(backends_of(save("relu.cpp", "mine.cpp") + commands + " --device cpu") ==
        Names{"eigen", "mine"});
}

TEST_CASE("the plain C example compiles and runs as the manual shows it") {
  CHECK(backends_of(save("neg.c", "neg.c") + manual_block("cc ")) == Names{"eigen", "plain"});
}

TEST_CASE("the prepared example follows its attribute, and runs at each point of its knob") {
  CHECK(backends_of("opbench run " + word(examples / "prepared.yaml") + built("prepared.so")) ==
        Names{"eigen", "prepared", "prepared:tile=16", "prepared:tile=64"});
}

TEST_CASE("the new op is checked against its own reference") {
  CHECK(backends_of("opbench run --op softsign" + built("softsign.so")) == Names{"custom"});
}

TEST_CASE("the manual's op takes its plan and its reference from a built-in one") {
  const Folder folder;
  folder.write("squared.cpp", manual_block("#include <opbench/host.hpp>"));
  const Finished compiled =
      folder.shell("c++ -std=c++20 -O1 -shared -fPIC \"$(opbench --cflags)\" squared.cpp -o a.so");
  INFO(compiled.err);
  REQUIRE(compiled.status == 0);
  CHECK(backends_of("opbench run --op relu_squared --plugin " + word(folder / "a.so")) ==
        Names{"squared"});
}

TEST_CASE("a kernel in C calls a built-in op's definition from its worker") {
  CHECK(backends_of("opbench run --op softmax --inputs 3x5 --backend by_reference --plugin " +
                    word(binary_folder / "tests/plugins/by_reference.so")) ==
        Names{"by_reference"});
}

TEST_CASE("a plugin that looks up no such op is unavailable, and says what is near") {
  const Finished run = Folder().opbench("run --op relu --backend no_such_op --plugin " +
                                        word(binary_folder / "tests/plugins/no_such_op.so"));
  CHECK_THAT(run.out + run.err, ContainsSubstring("unknown op 'sigmod'; did you mean 'sigmoid'?"));
}

}  // namespace
}  // namespace opbench::test
