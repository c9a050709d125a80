// The ops of language models, and the norms over groups of channels: what passes and what does not.
#include <opbench/kernel.hpp>

#include "tests/kernels/evaluation.hpp"
#include "tests/kernels/verdict.hpp"

namespace opbench::test {
namespace {

/// Each variant's name starts with "honest", or else it must be caught.
template <class Kernel>
void check_variants(const std::string& entry, const std::vector<std::string>& variants,
                    const Kernel& kernel) {
  for (const std::string& variant : variants) {
    INFO(variant);
    const Status status = verdict_on(entry, [&](const Call& call) { kernel(call, variant); });
    CHECK(status == (variant.starts_with("honest") ? Status::ok : Status::wrong));
  }
}

float read(const Call& call, std::size_t input, std::int64_t index) {
  return static_cast<float>(call.input_tensor(input).at(index));
}

float stored(const Call& call, float value) {
  return static_cast<float>(rounded(call.input_tensor(0).dtype(), value));
}

void rope(const Call& call, const std::string& variant) {
  constexpr std::int64_t heads = 2;
  constexpr std::int64_t width = 12;
  constexpr std::int64_t pairs = 4;
  for (std::int64_t i = 0; i < call.output_tensor(0).elements(); ++i) {
    const std::int64_t column = i % width;
    if (column >= 2 * pairs) {
      put(call.output_tensor(0), i, variant == "drops the rest" ? 0 : read(call, 0, i));
      continue;
    }
    const std::int64_t token = i / width / heads;
    auto position = static_cast<std::int64_t>(read(call, 1, token));
    if (variant == "counts the tokens") position = token;
    if (variant == "is a position late") position = (position + 1) % 9;
    if (variant == "stops short of the last position")
      position = std::min<std::int64_t>(position, 498);
    if (variant == "takes 0 for padding") position = std::max<std::int64_t>(position, 1);
    const std::int64_t angle = (position * 2 * pairs) + (column % pairs);
    const std::int64_t partner = column ^ (variant == "pairs neighbours" ? 1 : pairs);
    const float sign = (column < pairs) != (variant == "turns back") ? -1 : 1;
    const float own = read(call, 0, i) * stored(call, read(call, 2, angle));
    const float other =
        read(call, 0, i - column + partner) * stored(call, read(call, 2, angle + pairs));
    put(call.output_tensor(0), i, stored(call, own) + (sign * stored(call, other)));
  }
}

TEST_CASE("rope may round each product, but not take a wrong position, pair or sign", "[llm]") {
  for (const char* table : {"[9, 8]", "{shape: [9, 8], dtype: f32}"}) {
    for (const char* dtype : {"bf16", "f16"}) {
      check_variants(
          fmt::format("ops: rope, dtypes: {}, inputs: [[7, 2, 12], [7], {}]", dtype, table),
          {"honest", "counts the tokens", "is a position late", "pairs neighbours", "turns back",
           "drops the rest"},
          rope);
    }
  }
}

TEST_CASE("a single token is tried at both ends of the table", "[llm]") {
  check_variants("ops: rope, inputs: [[1, 2, 12], [1], [500, 8]]",
                 {"honest", "stops short of the last position", "takes 0 for padding"}, rope);
}

void swiglu(const Call& call, const std::string& variant) {
  constexpr std::int64_t width = 50;
  for (std::int64_t i = 0; i < call.output_tensor(0).elements(); ++i) {
    float a = read(call, 0, i + (i / width * width));
    float b = read(call, 0, i + (i / width * width) + width);
    if (variant == "swaps the halves") std::swap(a, b);
    const float sigmoid = variant == "overflows"   ? std::exp(a) / (1 + std::exp(a))
                          : variant == "is a gelu" ? 1 / (1 + std::exp(-1.702F * a))
                                                   : 1 / (1 + std::exp(-a));
    put(call.output_tensor(0), i, stored(call, a * sigmoid) * b);
  }
}

TEST_CASE("swiglu may round its silu, but not gate by the wrong half or function", "[llm]") {
  for (const char* dtype : {"bf16", "f16", "f32"}) {
    check_variants(fmt::format("ops: swiglu, dtypes: {}, inputs: [[9, 100]]", dtype),
                   {"honest", "swaps the halves", "overflows", "is a gelu"}, swiglu);
  }
}

void add_rms_norm(const Call& call, const std::string& variant) {
  const std::int64_t width = call.input_tensor(2).elements();
  const auto sum = [&](std::int64_t i) {
    const float exact = read(call, 0, i) + read(call, 1, i);
    return variant == "honest, and exact" ? exact : stored(call, exact);
  };
  for (std::int64_t first = 0; first < call.output_tensor(0).elements(); first += width) {
    float squares = 0;
    for (std::int64_t i = first; i < first + width; ++i) {
      const float term = variant == "takes the statistics of x" ? read(call, 0, i) : sum(i);
      squares += term * term;
    }
    const float eps = variant == "has no eps" ? 0 : 1e-5F;
    const float rstd = 1 / std::sqrt((squares / static_cast<float>(width)) + eps);
    for (std::int64_t i = first; i < first + width; ++i) {
      put(call.output_tensor(0), i, stored(call, sum(i) * rstd) * read(call, 2, i - first));
      put(call.output_tensor(1), i, variant == "keeps the residual" ? read(call, 1, i) : sum(i));
    }
  }
}

TEST_CASE("add_rms_norm may norm the rounded sum or the exact one, and nothing else", "[llm]") {
  for (const char* dtype : {"bf16", "f16"}) {
    for (const int width : {3, 100}) {
      check_variants(
          fmt::format("ops: add_rms_norm, dtypes: {0}, inputs: [[20, {1}], [20, {1}], [{1}]]",
                      dtype, width),
          {"honest, and rounded", "honest, and exact", "takes the statistics of x", "has no eps",
           "keeps the residual"},
          add_rms_norm);
    }
  }
}

/// In f32, with plain running sums.
std::int64_t sample(std::span<const float> logits, float uniform, std::size_t top_k,
                    const std::string& variant) {
  const float temperature = variant == "ignores the temperature" ? 1 : 1.5F;
  std::vector<std::size_t> order(logits.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return logits[i]; });
  const float peak = logits[order[0]] / temperature;
  const auto weight = [&](std::size_t i) { return std::exp((logits[i] / temperature) - peak); };
  const auto mass = [&] {
    return std::accumulate(order.begin(), order.end(), 0.0F,
                           [&](float sum, std::size_t i) { return sum + weight(i); });
  };
  const auto reaching = [&](float target) {
    std::size_t place = 0;
    for (float sum = weight(order[0]); (sum < target || sum == 0) && place + 1 < order.size();) {
      sum += weight(order[++place]);
    }
    return place;
  };
  const auto keep = [&](std::size_t count, const std::string& cut) {
    if (variant == "ignores " + cut) return;
    if (variant == "keeps one more for " + cut) ++count;
    if (variant == "keeps one fewer for " + cut) --count;
    count = std::clamp<std::size_t>(count, 1, order.size());
    while (variant.ends_with("with ties") && count < order.size() &&
           logits[order[count]] == logits[order[count - 1]]) {
      ++count;
    }
    order.resize(count);
  };
  const float whole = mass();
  if (top_k > 0) keep(top_k, "top_k");
  keep(reaching(0.8F * (variant == "does not renormalise" ? whole : mass())) + 1, "top_p");
  if (variant.starts_with("honest by index")) std::ranges::sort(order);
  return static_cast<std::int64_t>(
      order[reaching(variant == "takes the likeliest" ? 0 : uniform * mass())]);
}

void check_samplers(const char* dtype, int rows, std::size_t vocabulary, std::size_t top_k,
                    std::vector<std::string> variants) {
  variants.insert(variants.end(), {"honest by weight", "honest by weight, with ties",
                                   "honest by index", "honest by index, with ties"});
  const auto kernel = [&](const Call& call, const std::string& variant) {
    std::vector<float> logits(vocabulary);
    for (std::int64_t row = 0, i = 0; row < rows; ++row) {
      for (float& logit : logits) logit = read(call, 0, i++);
      call.output<std::int64_t>(0)[row] = sample(logits, read(call, 1, row), top_k, variant);
    }
  };
  check_variants(fmt::format("ops: top_p_sample, dtypes: {0}, inputs: [[{1}, {2}], {{shape: [{1}], "
                             "dtype: f32}}], args: {{top_k: {3}, top_p: 0.8, temperature: 1.5}}",
                             dtype, rows, vocabulary, top_k),
                 variants, kernel);
}

TEST_CASE("top_p_sample admits either order and either rule for ties, and no other cut", "[llm]") {
  for (const char* dtype : {"f32", "bf16"}) {
    check_samplers(
        dtype, 16, 300, 20,
        {"ignores the temperature", "ignores top_k", "ignores top_p", "takes the likeliest",
         "does not renormalise", "keeps one more for top_k", "keeps one fewer for top_k",
         "keeps one more for top_p", "keeps one fewer for top_p"});
    check_samplers(dtype, 16, 300, 0, {"keeps one more for top_p", "keeps one fewer for top_p"});
  }
  check_samplers("f32", 1, 20011, 0,
                 {"ignores the temperature", "ignores top_p", "takes the likeliest"});
}

/// Of [2, 6, 50], in three groups.
void group_norm(const Call& call, const std::string& variant) {
  const std::int64_t size = variant == "norms each channel" ? 50 : 100;
  for (std::int64_t first = 0; first < 600; first += size) {
    const auto average = [&](float about, int power) {
      float sum = 0;
      for (std::int64_t i = first; i < first + size; ++i) {
        sum += (read(call, 0, i) - about) * (power == 2 ? read(call, 0, i) - about : 1);
      }
      return sum / static_cast<float>(size);
    };
    const float mean = average(0, 1);
    float variance =
        variant == "subtracts squares" ? average(0, 2) - (mean * mean) : average(mean, 2);
    if (variant == "is unbiased") variance *= 100.0F / 99;
    for (std::int64_t i = first; i < first + size; ++i) {
      const std::int64_t channel = (variant == "has a weight a group" ? first : i) / 50 % 6;
      put(call.output_tensor(0), i,
          (read(call, 0, i) - mean) / std::sqrt(variance + 1e-5F) * read(call, 1, channel));
    }
  }
}

TEST_CASE("group_norm takes its statistics by group, and its weights by channel", "[llm]") {
  check_variants(
      "ops: group_norm, inputs: [[2, 6, 50], [6]], args: {num_groups: 3}",
      {"honest", "norms each channel", "subtracts squares", "is unbiased", "has a weight a group"},
      group_norm);
}

TEST_CASE("the ops of language models, and the norms of channels, say why they refuse a case",
          "[llm]") {
  const std::string logits =
      "ops: top_p_sample, inputs: [[2, 9], {shape: [2], dtype: f32}], args: ";
  check_refusals({
      {"ops: rope, inputs: [[3, 2, 8], [2], [9, 8]]", "for each token, of shape [3], not [2]"},
      {"ops: rope, inputs: [[3, 2, 8], [3], [9, 7]]", "width is even"},
      {"ops: rope, inputs: [[3, 2, 8], [3], [9, 10]]", "at most a head's 8, not 10"},
      {"ops: rope, inputs: [[3, 2, 8], [3], {shape: [9, 8], dtype: f16}]", "a table in the case's"},
      {"ops: swiglu, inputs: [[3, 7]]", "a last size that is even"},
      {"ops: swiglu, inputs: [[3, 8], [8]]", "a second input of shape [3, 8]"},
      {"ops: add_rms_norm, inputs: [[3, 8], null, [8]]", "a residual"},
      {"ops: add_rms_norm, inputs: [[3, 8], [3, 8], [3]]", "a weight of shape [8]"},
      {"ops: top_p_sample, inputs: [[2, 9]]", "{shape: [2], dtype: f32}"},
      {logits + "{temperature: 0}", "set `top_k: 1`"},
      {logits + "{top_k: -1}", "0 for no limit"},
      {logits + "{top_p: 0}", "a `top_p` above 0"},
      {"ops: group_norm, inputs: [[2, 6, 5]], args: {num_groups: 4}", "divides its 6 channels"},
      {"ops: instance_norm, inputs: [[2, 6, 1]]", "more than one value"},
  });
}

}  // namespace
}  // namespace opbench::test
