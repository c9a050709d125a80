#include "engine/import/respell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "engine/core/names.hpp"

namespace opbench::engine::traces {
namespace {

/// The call is not of the form that was expected, as in another release of its library.
struct Mismatch {};

void expect(bool holds) {
  if (!holds) throw Mismatch();
}

/// A call's arguments by position. Each reader throws Mismatch if its argument is of another kind.
struct Given {
  std::string_view name;
  const Arguments& all;
  std::int64_t prompts;

  bool lacks(std::size_t i) const { return i >= all.size() || all[i].is == Argument::Is::none; }
  bool lacks_or_is(std::size_t i, std::string_view text) const {
    return lacks(i) || all[i].text == text;
  }
  const Geometry& tensor(std::size_t i) const {
    expect(i < all.size() && all[i].is == Argument::Is::tensor && all[i].tensors[0].elements() > 0);
    return all[i].tensors[0];
  }
  const Geometry& tensor(std::size_t i, std::size_t rank) const {
    expect(tensor(i).shape.size() == rank);
    return tensor(i);
  }
  Input input_or_none(std::size_t i) const { return lacks(i) ? Input() : input_of(tensor(i)); }
  template <class T>
  T value(std::size_t i) const {
    const T* found = i < all.size() ? std::get_if<T>(&all[i].value) : nullptr;
    expect(found != nullptr);
    return *found;
  }
  std::int64_t count(std::size_t i) const {
    const auto number = value<std::int64_t>(i);
    expect(number > 0 && number <= INT32_MAX);
    return number;
  }
  /// From its number in PyTorch's `ScalarType`.
  DType dtype(std::size_t i) const {
    static const std::map<std::int64_t, DType> numbered{
        {0, u8},  {1, i8},       {3, i32},   {4, i64},     {5, f16},    {6, f32},
        {7, f64}, {11, boolean}, {15, bf16}, {23, f8e5m2}, {24, f8e4m3}};
    const auto found = numbered.find(value<std::int64_t>(i));
    expect(found != numbered.end());
    return found->second;
  }
};

Input dense_input(DType dtype, const Shape& shape) { return input_of(dense(dtype, shape)); }

Input constant(Input input) {
  input.constant = true;
  return input;
}

// ---- Casts and copies ----

Reading to_copy(const Given& call) {
  const Geometry& x = call.tensor(0);
  const DType dtype = call.lacks(1) ? x.dtype : call.dtype(1);
  expect(call.lacks_or_is(6, "1"));  // The layout is kept.
  if (dtype == x.dtype) return {"clone", {input_of(x)}};
  return {"to", {input_of(x)}, {{"dtype", name_of(dtype)}}};
}

/// `cat` passes over tensors of shape [0], with which a KV cache starts.
Reading cat_of_empties(const Given& call) {
  expect(call.all.size() == 2 && call.all[0].is == Argument::Is::list);
  Argument list = call.all[0];
  std::erase_if(list.tensors, [](const Geometry& tensor) { return tensor.shape == Shape{0}; });
  expect(!list.tensors.empty());
  Reading reading{"cat", {}, {{"dim", call.value<std::int64_t>(1)}}};
  reading.inputs = {input_of(list, reading.assumptions)};
  return reading;
}

// ---- Quantised products ----

Input scale_of(const Geometry& scale, bool of_rows) {
  if (scale.elements() == 1) return dense_input(scale.dtype, {});
  if (scale.shape.size() != 1) return input_of(scale);
  return dense_input(scale.dtype, of_rows ? Shape{scale.shape[0], 1} : Shape{1, scale.shape[0]});
}

/// The two factors and then their scales start at `first`.
Reading scaled_product(const Given& call, std::size_t first, std::size_t bias, DType result) {
  return {"scaled_mm",
          {input_of(call.tensor(first)), input_of(call.tensor(first + 1)),
           scale_of(call.tensor(first + 2), true), scale_of(call.tensor(first + 3), false),
           call.input_or_none(bias)},
          {{"out_dtype", name_of(result)}}};
}

Reading static_quantize(const Given& call) {
  expect(call.tensor(2).elements() == 1 && call.lacks(3));
  return {"quantize",
          {input_of(call.tensor(1)), scale_of(call.tensor(2), true)},
          {{"dtype", name_of(call.tensor(0).dtype)}}};
}

Reading int8_weights(const Given& call) {
  return {"quantized_linear",
          {input_of(call.tensor(0)), constant(input_of(call.tensor(1, 2))),
           constant(scale_of(call.tensor(2, 1), true))}};
}

Reading int4_weights(const Given& call) {
  const Geometry& x = call.tensor(0, 2);
  const Geometry& scales = call.tensor(3, 3);  // [groups, rows, a scale and an offset]
  const std::int64_t rows = scales.shape[1];
  return {"quantized_linear",
          {input_of(x), constant(dense_input(i4x2, {rows, x.shape[1] / 2})),
           constant(dense_input(scales.dtype, {rows, scales.shape[0]}))}};
}

// ---- Rope ----

Reading rope_of(const Given& call, const Geometry& positions, const Geometry& q, const Geometry* k,
                std::int64_t width, const Geometry& table, bool interleaved) {
  const std::int64_t tokens = positions.elements();
  const std::int64_t elements = q.elements() + (k == nullptr ? 0 : k->elements());
  expect(elements % tokens == 0 && elements / tokens % width == 0);
  Reading reading{"rope",
                  {dense_input(q.dtype, {tokens, elements / tokens / width, width}),
                   dense_input(positions.dtype, {tokens}), input_of(table)},
                  {{"interleaved", interleaved}}};
  reading.assumptions = {
      fmt::format("{}'s queries and keys are taken as the heads of one tensor.", call.name)};
  return reading;
}

Reading rotary_embedding(const Given& call) {
  return rope_of(call, call.tensor(0), call.tensor(1), call.lacks(2) ? nullptr : &call.tensor(2),
                 call.count(3), call.tensor(4), !call.value<bool>(5));
}

Reading rope_from_cache(const Given& call) {
  const Geometry& q = call.tensor(0, 3);
  return rope_of(call, call.tensor(5), q, &call.tensor(1), q.shape[2], call.tensor(4),
                 call.value<bool>(6));
}

// ---- Attention ----

/// From tensors of shape [sequences, tokens, heads, width].
Reading attention_of(const Geometry& q, const Geometry& k, const Geometry& v, bool causal) {
  // FlashAttention's mask ends at the last key, and ours starts at the first.
  const bool one_query = q.shape[1] == 1;
  expect(!causal || one_query || q.shape[1] == k.shape[1]);
  return {
      "scaled_dot_product_attention",
      {input_of(exchanged(q, 1, 2)), input_of(exchanged(k, 1, 2)), input_of(exchanged(v, 1, 2))},
      {{"is_causal", causal && !one_query}}};
}

/// Takes the positions of the arguments. The window has two.
Reading flash(const Given& call, std::size_t dropout, std::size_t causal, std::size_t scale,
              std::size_t window) {
  expect(call.value<double>(dropout) == 0 && call.lacks_or_is(window, "-1") &&
         call.lacks_or_is(window + 1, "-1"));
  const auto is_tensor = [](const Argument& a) { return a.is == Argument::Is::tensor; };
  expect(std::ranges::count_if(call.all, is_tensor) == 3);  // No lengths, bias or slopes.
  Reading reading = attention_of(call.tensor(0, 4), call.tensor(1, 4), call.tensor(2, 4),
                                 call.value<bool>(causal));
  if (!call.lacks(scale)) reading.args["scale"] = call.value<double>(scale);
  return reading;
}

struct Batch {
  std::int64_t sequences;
  std::int64_t queries;  ///< Of each.
  std::int64_t keys;     ///< Of the longest.
  std::int64_t key_heads;
  std::int64_t page_size;
};

/// A server's cache fills the GPU, and the case has only the pages that are read.
Reading paged(const Geometry& q, const Batch& batch, double scale) {
  const std::int64_t entries = (batch.keys + batch.page_size - 1) / batch.page_size;
  expect(static_cast<double>(batch.sequences) * static_cast<double>(entries) < 0x1p26 &&
         static_cast<double>(batch.key_heads) * static_cast<double>(q.shape[2]) < 0x1p20 &&
         batch.page_size < 1 << 16);
  const Input cache = dense_input(
      q.dtype, {batch.sequences * entries, batch.page_size, batch.key_heads, q.shape[2]});
  return {
      "paged_attention",
      {dense_input(q.dtype, {batch.sequences, batch.queries, q.shape[1], q.shape[2]}), cache, cache,
       dense_input(i32, {batch.sequences, entries}), dense_input(i32, {batch.sequences})},
      {{"scale", scale}}};
}

/// vLLM's own kernels for decoding, whose query is at `first`.
Reading paged_decode(const Given& call, std::size_t first) {
  const Geometry& q = call.tensor(first, 3);
  expect(call.tensor(first + 1).dtype == q.dtype);
  Reading reading =
      paged(q, {q.shape[0], 1, call.count(first + 8), call.count(first + 3), call.count(first + 7)},
            call.value<double>(first + 4));
  reading.assumptions = {fmt::format(
      "A trace has only the longest of {}'s sequences, so they are assumed to run from half of "
      "that to all of it.",
      call.name)};
  return reading;
}

Reading batch_prefill(const Given& call) {
  const Geometry& q = call.tensor(0, 3);
  const Geometry& k = call.tensor(1, 3);
  const std::int64_t sequences = call.tensor(3, 1).shape[0] - 1;
  expect(sequences > 0 && k.dtype == q.dtype && call.value<bool>(12) && call.lacks_or_is(13, "-1"));
  const std::int64_t queries = (q.shape[0] + sequences - 1) / sequences;
  // The list of slots may be padded.
  const std::int64_t keys =
      std::max(queries, std::min(call.count(7), call.tensor(5, 1).shape[0] / sequences));
  Reading reading = paged(q, {sequences, queries, keys, k.shape[1], 1}, call.value<double>(9));
  reading.inputs.back().fill = Fill{Fill::Kind::values, {static_cast<double>(keys)}};
  reading.assumptions = {fmt::format(
      "A trace has only the sum of {}'s sequence lengths, so they are assumed to be equal.",
      call.name)};
  return reading;
}

/// It is given only the new tokens. Once requests are running, their lengths could be anything.
Reading unified_attention(const Given& call) {
  const std::int64_t tokens = call.tensor(0, 3).shape[0];
  expect(call.prompts > 0 && call.prompts <= tokens);
  const DType dtype = call.tensor(1).dtype;
  const auto by_prompt = [&](std::size_t i) {
    const Shape& shape = call.tensor(i, 3).shape;
    return dense(dtype, {call.prompts, tokens / call.prompts, shape[1], shape[2]});
  };
  Reading reading = attention_of(by_prompt(0), by_prompt(1), by_prompt(2), true);
  reading.assumptions = {fmt::format(
      "{} is assumed to work on whole prompts of equal length, in {}, with no sliding window.",
      call.name, name_of(dtype))};
  return reading;
}

using Respelling = Reading (*)(const Given&);

Reading flash_library(const Given& call) { return flash(call, 3, 5, 4, 6); }
Reading sglang_scaled(const Given& call) { return scaled_product(call, 0, 5, call.dtype(4)); }

const std::map<std::string_view, Respelling>& respellings() {
  static const std::map<std::string_view, Respelling> all{
      {"_to_copy", to_copy},
      {"cat", cat_of_empties},
      {"_scaled_mm", [](const Given& call) { return scaled_product(call, 0, 4, call.dtype(6)); }},
      {"_C::cutlass_scaled_mm",
       [](const Given& call) { return scaled_product(call, 1, 5, call.tensor(0).dtype); }},
      {"sgl_kernel::fp8_scaled_mm", sglang_scaled},
      {"sgl_kernel::int8_scaled_mm", sglang_scaled},
      {"_C::static_scaled_fp8_quant", static_quantize},
      {"_C::static_scaled_int8_quant", static_quantize},
      {"_weight_int8pack_mm", int8_weights},
      {"_weight_int4pack_mm_for_cpu", int4_weights},
      {"_C::rotary_embedding", rotary_embedding},
      {"sgl_kernel::rotary_embedding", rotary_embedding},
      {"sgl_kernel::rotary_embedding_cpu", rotary_embedding},
      {"sgl_kernel::apply_rope_pos_ids_cos_sin_cache", rope_from_cache},
      {"_flash_attention_forward", [](const Given& call) { return flash(call, 7, 8, 10, 11); }},
      {"flash_attn::_flash_attn_forward", flash_library},
      {"aiter::mha_fwd", flash_library},
      {"aiter::fmha_v3_fwd", flash_library},
      {"_C::paged_attention_v1", [](const Given& call) { return paged_decode(call, 1); }},
      {"_C::paged_attention_v2", [](const Given& call) { return paged_decode(call, 4); }},
      {"aiter::mha_batch_prefill", batch_prefill},
      {"vllm::unified_attention", unified_attention},
      {"vllm::unified_attention_with_output", unified_attention}};
  return all;
}

}  // namespace

std::optional<Reading> respell(std::string_view name, const Arguments& arguments,
                               std::int64_t prompts) {
  const auto found = respellings().find(name);
  if (found == respellings().end()) return std::nullopt;
  try {
    return found->second({name, arguments, prompts});
  } catch (const Mismatch&) {
    return std::nullopt;
  }
}

}  // namespace opbench::engine::traces
