// Offers every op the same inputs. Whatever an op accepts, its kernel must get right.
#include <fmt/ranges.h>

#include <cfloat>
#include <set>

#include "engine/core/names.hpp"
#include "engine/core/random.hpp"
#include "tests/kernels/catalogue.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/in_process.hpp"

namespace opbench::test {
namespace {

using namespace engine;
using Texts = std::vector<std::string>;

/// The cases that some op accepts, of every op on each of these inputs.
std::vector<Case> offer(const Texts& inputs,
                        const std::string& keys = "dtypes: [f32, f64, f16, bf16]") {
  Texts names;
  for (const auto& [name, op] : ops()) names.push_back(name);
  std::vector<Case> cases =
      cases_of(fmt::format("ops: [{}], {}, configs: [{{inputs: [{}]}}]", fmt::join(names, ","),
                           keys, fmt::join(inputs, "]}, {inputs: [")));
  std::erase_if(cases, [](const Case& c) { return !c.refusal.empty(); });
  return cases;
}

/// Returns the number of ops among the cases.
std::size_t check_all(const std::vector<Case>& cases, bool thorough = false) {
  std::set<const Op*> seen;
  for (std::uint64_t seed = 0; const Case& c : cases) {
    const Outcome outcome = check_in_process(c, eigen(), ++seed, thorough);
    INFO(spec_entry(c) << ": " << outcome.reason);
    CHECK(outcome.status == Status::ok);
    seen.insert(c.op);
  }
  return seen.size();
}

std::vector<double> special_values() {
  std::vector<double> values{NAN};
  for (const double size : {0.0,    0.5,        1.0,       1.5,
                            2.0,    2.5,        3.0,       4.0,
                            7.5,    0.99999994, 20.0,      88.5,
                            100.0,  710.0,      65504.0,   0x1p23 - .5,
                            0x1p31, 0x1p63,     1e20,      double{FLT_MAX},
                            1e300,  1e-7,       1e-20,     1e-40,
                            1e-310, DBL_MAX,    1 - 1e-15, double{INFINITY}}) {
    values.insert(values.end(), {size, -size});
  }
  return values;
}

/// Both signs, and sizes spread evenly over the exponents.
std::vector<double> values_of_every_size(std::size_t count, int reach) {
  Random random(count);
  std::vector<double> values(count);
  for (double& value : values) {
    const double significand = 1 + static_cast<double>(random.below(1ULL << 52)) * 0x1p-52;
    value = std::ldexp(random.below(2) == 0 ? significand : -significand,
                       static_cast<int>(random.below(2 * reach)) - reach);
  }
  return values;
}

/// Later inputs repeat fewer of the values, so that many pairs meet.
std::vector<Case> filled_with(std::vector<Case> cases, const std::vector<double>& values) {
  // A sum of such values overflows or not by its order.
  std::erase_if(cases, [](const Case& c) {
    return c.op->has(OPBENCH_OP_IGNORES_INPUT) || c.op->plan(c).sum_terms > 0;
  });
  for (Case& c : cases) {
    for (std::size_t i = 0; i < c.inputs.size(); ++i) {
      c.inputs[i].fill = repeating({values.begin(), values.end() - i});
    }
  }
  return cases;
}

std::vector<Value> other_values(const Parameter& attribute) {
  if (attribute.dimension) return {std::int64_t{0}, std::int64_t{1}};
  switch (attribute.kind) {
    case Kind::flag: return {true, false};
    case Kind::integer: return {std::int64_t{-7}, std::int64_t{3}};
    case Kind::real: return {-0.7, 0.3, 2.6};
    case Kind::text: return {std::string("tanh")};
    default: return {};
  }
}

TEST_CASE("every op runs on its default inputs") {
  const auto cases = ad_hoc_cases({.ops = {"*"}}, {.ops = &ops()});
  CHECK(check_all(cases) == ops().size());
}

TEST_CASE("every op takes awkward sizes") {
  const auto cases = offer({"[]",
                            "[0]",
                            "[3, 0, 5]",
                            "[1]",
                            "[17]",
                            "[1, 67, 1]",
                            "[3, 347]",
                            "[], []",
                            "[0], [0]",
                            "[3, 0], [0, 5]",
                            "[0, 3], [3]",
                            "[1], [1]",
                            "[131], [131]",
                            "[7, 13], [13]",
                            "[13], [13, 7]",
                            "[13], [2, 13, 7]",
                            "[37, 37], [37, 37]",
                            "[7, 1], [1, 331]",
                            "[5, 1, 64], [1, 3, 1]",
                            "[3, 300], []",
                            "[2, 1, 5, 7], [3, 7, 11]",
                            "[3, 1031], [1031, 2]",
                            "[521, 3], [3, 523]"});
  CHECK(check_all(cases) == ops().size());
}

TEST_CASE("every op takes any layout") {
  const auto cases = offer({
      "{shape: [13, 29], layout: transposed}",
      "{shape: [2, 3, 5, 7], layout: channels_last}",
      "{shape: [67], strides: [3]}",
      "{shape: [3, 263], strides: [300, 1]}",
      "{shape: [2, 3, 64], strides: [500, 70, 1]}",
      "{shape: [5, 40], strides: [1, 0]}",
      "{shape: [32, 24], strides: [1, 33]}",
      "{shape: [64, 64], layout: transposed}, [64, 64]",
      "[19, 19], {shape: [19, 19], layout: transposed}",
      "{shape: [3, 19, 19], layout: transposed}, {shape: [19, 19], layout: transposed}",
      "{shape: [9, 9], strides: [40, 3]}, {shape: [9, 9], strides: [0, 1]}",
      "{shape: [9, 9], strides: [1, 1]}, {shape: [9], strides: [2]}",
      "{shape: [9], strides: [2]}, {shape: [9, 9], strides: [12, 1]}",
  });
  CHECK(check_all(cases) == ops().size());
}

TEST_CASE("every op divides its work among threads") {
  CHECK(check_all(offer({"[66067]", "[263, 263], [263, 1]", "[5, 67, 67], [67, 67]"},
                        "dtypes: [f32, bf16], threads: 2")) == ops().size());
  CHECK(check_all(offer(
            {"{shape: [47, 269], strides: [270, 1]}", "[389, 263], [263]", "[17, 97], [97, 401]"},
            "dtypes: [f64, f16], threads: 3")) == ops().size());
}

TEST_CASE("every op passes the checks that follow timing") {
  CHECK(check_all(offer({"[9, 41]", "[41, 41], [41, 41]"}, "dtypes: [f32, bf16]"), true) ==
        ops().size());
}

TEST_CASE("every op follows its attributes") {
  std::vector<Case> varied;
  for (const Case& c : offer({"[5, 7, 11]", "[37], [37]"})) {
    for (const Parameter& attribute : c.op->attributes) {
      const std::size_t before = varied.size();
      for (const Value& value : other_values(attribute)) {
        varied.push_back(c);
        varied.back().args[attribute.name] = value;
        try {
          c.op->plan(varied.back());
        } catch (const Unsupported&) {
          varied.pop_back();
        }
      }
      INFO(c.id << " accepts no other value of " << attribute.name);
      CHECK(varied.size() > before);
    }
  }
  CHECK(check_all(varied) > 0);
}

TEST_CASE("every op takes special values") {
  CHECK(check_all(filled_with(offer({"[131]", "[3251], [3251]"}), special_values())) > 0);
}

TEST_CASE("every op keeps its bound far outside its usual range") {
  const auto cases = offer({"[2003]", "[2003], [2003]"});
  CHECK(check_all(filled_with(cases, values_of_every_size(2003, 150))) > 0);
  CHECK(check_all(filled_with(cases, values_of_every_size(2003, 12))) > 0);
}

TEST_CASE("ops whose speed depends on the data take ties and near ties") {
  auto cases = offer({"[3, 700]", "[66067]"}, "dtypes: [f32, f64, f16, bf16], threads: 2");
  std::erase_if(cases, [](const Case& c) { return !c.op->has(OPBENCH_OP_DATA_DEPENDENT); });
  for (const auto& values : std::vector<std::vector<double>>{
           {1},
           {NAN, 2, -0.0, NAN, 0},
           {1 + 3e-7, 1 + 4e-16, 1, 1 + 1e-7, 1 + 2e-16, -1, -1 - 1e-7}}) {
    CHECK(check_all(filled_with(cases, values)) > 0);
  }
}

TEST_CASE("the bundled specs run every op, and hold no case that an op refuses") {
  const std::filesystem::path specs[] = {OPBENCH_SOURCE_DIR "/specs"};
  std::map<std::string, std::set<std::string>> tags;
  for (const Case& c : load_cases(specs, {.ops = &ops()})) {
    if (!c.refusal.empty()) FAIL_CHECK(c.id << ": " << c.refusal);
    tags[c.op->name].insert(c.tags.begin(), c.tags.end());
  }
  for (const auto& [name, op] : ops()) {
    INFO(name);
    CHECK((tags[name].contains("short") && tags[name].contains("long")));
  }
}

}  // namespace
}  // namespace opbench::test
