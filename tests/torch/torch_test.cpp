// PyTorch shares no code with our references, so these test the references as much as the back end.
#include <map>

#include "tests/support/checked.hpp"

namespace opbench::test {
namespace {

TEST_CASE("every op passes the checker on PyTorch, in every float dtype") {
  const std::size_t ops =
      nlohmann::json::parse(Folder().opbench("list --format json").out).at("ops").size();
  const auto results = checked_results(
      "opbench run --op '*' --dtype f16,bf16,f32,f64 --set M=67 --set N=131 --backend torch");
  CHECK(results.size() == 4 * ops);
}

TEST_CASE("attributes, layouts and odd shapes mean what they do in PyTorch") {
  CHECK_FALSE(checked_results("opbench run --backend torch " +
                              word(source_folder / "tests/torch/variants.yaml"))
                  .empty());
}

TEST_CASE("out= is used only where it is native, and the overload is recorded") {
  using Notes = std::map<std::string, std::string>;
  Notes notes;
  for (const auto& result :
       checked_results("opbench run --op exp,exp_,relu,clone,add --backend torch")) {
    notes[result["op"]] = result["note"];
  }
  CHECK(notes == Notes{{"exp", "aten::exp.out"},
                       {"exp_", "aten::exp_"},
                       {"relu", "aten::relu"},
                       {"clone", "aten::clone"},
                       {"add", "aten::add.out"}});
}

}  // namespace
}  // namespace opbench::test
