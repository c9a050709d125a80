#include "engine/verify/buffers.hpp"

#include <fmt/format.h>

#include <array>
#include <numeric>
#include <opbench/element.hpp>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/random.hpp"
#include "engine/data/fill.hpp"
#include "engine/data/poison.hpp"
#include "engine/registry/foreign.hpp"

namespace opbench::engine {
namespace {

/// The row-major index of the element that lies this many elements into the tensor's memory.
std::int64_t index_at(const opbench_tensor& raw, std::int64_t offset) {
  const Tensor tensor(raw);
  if (tensor.contiguous()) return offset;
  for (std::int64_t index = 0; index < tensor.elements(); ++index) {
    if (tensor.offset(index) == offset) return index;
  }
  return offset;
}

double value_at(const std::byte* place, DType dtype) {
  return with_any_type(dtype == boolean ? u8 : dtype, [&]<class T>(T value) {
    std::memcpy(&value, place, sizeof value);
    return static_cast<double>(widen(value));
  });
}

bool is_overwritten(const Work& work, std::size_t input) {
  return (input == 0 && work.has(OPBENCH_OP_IN_PLACE)) ||
         work.signature.inputs[input].has(written_input);
}

/// Smaller inputs are copied, which lets a report name the element that a kernel changed. The
/// reference reads a large one where the kernel does, so indices, which could crash it, never are.
bool is_large(const Work& work, std::size_t input) {
  const Geometry& geometry = work.signature.inputs[input].geometry;
  return geometry.span_bytes() >= Fingerprint::least_bytes &&
         (is_floating(geometry.dtype) || nibble_pairs.contains(geometry.dtype)) &&
         !is_overwritten(work, input) && input >= restored_inputs(work.signature, work.flags);
}

/// A plugin's op may do no more than give an integer input a range that starts at 0.
bool may_hold_indices(const Work& work, std::size_t input) {
  const auto& domain = work.domains[input];
  return (i32 | i64).contains(work.signature.inputs[input].geometry.dtype) &&
         (!domain || domain->low >= 0);
}

/// A derived bound covers sums of one sign, so a spec's independent draws are like the usual ones.
bool has_arbitrary_fills(const Work& work) {
  if (!work.derived) return work.stated_fills;
  for (std::size_t i = 0; i < work.fills.size(); ++i) {
    const bool floating = is_floating(work.signature.inputs[i].geometry.dtype);
    if (floating && work.fills[i].kind > Fill::Kind::normal) return true;
  }
  return false;
}

TensorFile::Bytes load(const TensorFile& file) {
  try {
    return file.elements();
  } catch (const InputError& error) {
    throw Fault(Status::failed, error.what());
  }
}

}  // namespace

double Buffers::memory_needed(const Work& work, const Placement& placement) {
  auto copied = static_cast<double>(placement.master_bytes);
  double loaded = 0;
  for (std::size_t i = 0; i < work.signature.inputs.size(); ++i) {
    const auto bytes = static_cast<double>(work.signature.inputs[i].geometry.span_bytes());
    if (work.fills[i].file) loaded += bytes;
    if (!is_large(work, i)) copied += bytes;
  }
  return static_cast<double>(placement.bytes()) + (copied * static_cast<double>(placement.sets)) +
         loaded;
}

Buffers::Buffers(const Work& work, Placement placement, std::byte* memory, std::uint64_t seed)
    : work_(&work),
      placement_(std::move(placement)),
      shared_(memory),
      private_(std::make_unique_for_overwrite<std::byte[]>(placement_.ring_end())),
      problem_(work.signature),
      inputs_(work.signature.inputs.size()) {
  for (const Fill& fill : work.fills) {
    if (fill.file) files_.push_back(load(*fill.file));
  }
  const std::vector<Extent> guards = outside(false);
  for (std::uint64_t call = 0; call < placement_.sets; ++call) {
    const std::size_t set = placement_.set_at(call);
    for (const auto [begin, end] : guards) {
      // No two guards are alike, or copying one element too many would go unseen.
      for (std::size_t at = set + begin; at < set + end; at += sizeof(std::uint64_t)) {
        const std::uint64_t bits = mix(seed, at);
        std::memcpy(&private_[at], &bits, std::min(sizeof bits, set + end - at));
      }
      std::memcpy(shared_ + set + begin, &private_[set + begin], end - begin);
    }
    fill_set(set, mix(seed, call));
  }
  copy_weights(mix(seed, placement_.sets));
}

/// Their values are not the sets', so that a kernel which packs every copy into one place is wrong.
void Buffers::copy_weights(std::uint64_t seed) {
  if (placement_.copies == 0) return;
  std::byte* first = shared_ + placement_.copy_at(0);
  for (const auto& [input, offset] : placement_.copied) {
    fill_tensor(first + offset, geometry(input), work_->fills[input], mix(seed, input));
  }
  for (std::size_t copy = 1; copy < placement_.copies; ++copy) {
    std::memcpy(shared_ + placement_.copy_at(copy), first, placement_.copy_bytes);
  }
}

const Geometry& Buffers::geometry(std::size_t tensor) const {
  const Signature& signature = work_->signature;
  return (tensor < inputs_ ? signature.inputs[tensor] : signature.outputs[tensor - inputs_])
      .geometry;
}

Extent Buffers::range(std::size_t tensor) const {
  return {placement_.offsets[tensor], placement_.offsets[tensor] + geometry(tensor).span_bytes()};
}

bool Buffers::is_copied(std::size_t input) const { return !is_large(*work_, input); }

/// Whether it lies where the master copy is written before each call.
bool Buffers::is_restored(std::size_t tensor) const {
  return placement_.offsets[tensor] - placement_.offsets[0] < placement_.master_bytes;
}

/// Where an input is filled, and where the reference reads it.
std::byte* Buffers::original(std::size_t set, std::size_t input) const {
  return (is_copied(input) ? private_.get() : shared_) + set + placement_.offsets[input];
}

/// What is left of a set without its tensors.
std::vector<Extent> Buffers::outside(bool keep_copied_inputs) const {
  std::vector<Extent> left;
  std::size_t begin = 0;
  for (std::size_t tensor = 0; tensor < placement_.offsets.size(); ++tensor) {
    const bool overwritten = tensor < inputs_ && is_overwritten(*work_, tensor);
    if (keep_copied_inputs && tensor < inputs_ && is_copied(tensor) && !overwritten) continue;
    const Extent taken = range(tensor);
    if (taken.begin < begin) continue;  // An in-place output, met already as an input.
    left.push_back({begin, taken.begin});
    begin = taken.end;
  }
  if (!keep_copied_inputs && placement_.master_bytes > 0) {
    left.push_back({begin, placement_.master_offset});
    begin = placement_.master_offset + placement_.master_bytes;
  }
  left.push_back({begin, placement_.set_bytes});
  return left;
}

std::size_t Buffers::place_of(std::size_t tensor, std::int64_t index) const {
  const Tensor view(problem_.tensors()[tensor]);
  return static_cast<std::size_t>(view.offset(index % view.elements())) * size_of(view.dtype());
}

void Buffers::changed(std::size_t begin, std::size_t bytes, const Caller* except) {
  for (auto& [caller, extents] : stale_) {
    if (caller != except) extents.insert({begin, begin + bytes});
  }
}

void Buffers::switch_to(Caller& caller) {
  mirror_ = caller.mirrored() ? &caller : nullptr;
  fetched_ = false;
  if (mirror_ == nullptr) return;
  const auto [found, fresh] = stale_.try_emplace(&caller);
  std::set<Extent>& stale = found->second;
  if (fresh) stale.insert({Placement::header_bytes, placement_.ring_end()});
  if (!stale.empty()) caller.upload(std::vector(stale.begin(), stale.end()));
  stale.clear();
}

double Buffers::setup(Caller& caller) {
  switch_to(caller);
  return caller.setup();
}

std::vector<double> Buffers::call(Caller& caller, Calls calls) {
  switch_to(caller);
  for (const Poke& poke : calls.pokes) changed(poke.offset, poke.size, &caller);
  calls.first = calls_;
  calls_ += static_cast<std::uint64_t>(std::reduce(calls.batches.begin(), calls.batches.end()));
  return caller.call(calls);
}

void Buffers::rewind() {
  const std::size_t input = placement_.set_at(--calls_) + placement_.offsets[0];
  std::memcpy(shared_ + input, &private_[input], placement_.master_bytes);
}

void Buffers::fill(std::uint64_t seed) { fill_set(placement_.set_at(calls_), seed); }

void Buffers::refill(std::uint64_t seed) { fill_set(placement_.set_at(calls_), seed, false); }

void Buffers::fill_set(std::size_t set, std::uint64_t seed, bool held_too) {
  problem_.raw().arbitrary_values = has_arbitrary_fills(*work_) ? 1 : 0;
  for (std::size_t i = 0; i < inputs_; ++i) {
    if (!held_too && work_->holds(i)) continue;
    fill_tensor(original(set, i), geometry(i), work_->fills[i], mix(seed, i));
    publish(set, i);
  }
  poison_set(set);
}

void Buffers::fill(const Pattern& pattern, bool held_too) {
  const std::size_t set = placement_.set_at(calls_);
  problem_.raw().arbitrary_values = pattern.arbitrary ? 1 : 0;
  for (std::size_t i = 0; i < inputs_; ++i) {
    if (!held_too && work_->holds(i)) continue;
    fill_tensor(original(set, i), geometry(i), pattern.fills[i], mix(pattern.seed, i));
    if (const auto& domain = work_->domains[i]; pattern.masked && takes_masks(domain)) {
      mask_lines(original(set, i), geometry(i), domain->dim, mix(pattern.seed, i));
    }
    publish(set, i);
  }
  poison_set(set);
}

void Buffers::fill_signs(std::uint64_t seed, std::uint64_t part, std::uint64_t parts) {
  const std::size_t set = placement_.set_at(calls_);
  if (work_->derived) problem_.raw().arbitrary_values = 1;  // It may do more than add them.
  for (std::size_t i = 0; i < inputs_; ++i) {
    if (!(floats | fp8).contains(geometry(i).dtype)) continue;
    const bool summed = work_->signature.pass == Pass::backward
                            ? work_->signature.inputs[i].has(OPBENCH_TENSOR_GRADIENT)
                            : i == work_->summed_input;
    engine::fill_signs(original(set, i), geometry(i), mix(seed, i), summed ? part : 0,
                       summed ? parts : 1);
    publish(set, i);
  }
  poison_set(set);
}

void Buffers::fill_spikes(std::uint64_t seed, double size) {
  constexpr int spikes = 8;
  const std::size_t set = placement_.set_at(calls_);
  const std::int64_t elements = geometry(0).elements();
  problem_.raw().arbitrary_values = 1;
  fill_tensor(original(set, 0), geometry(0), {Fill::Kind::values, {0}}, seed);
  Random random(seed);
  for (int k = 0; k < spikes && elements > 0; ++k) {
    auto index = static_cast<std::int64_t>(random.below(elements));
    if (k == 0) index = 0;
    if (k == spikes - 1) index = elements - 1;
    fill_tensor(original(set, 0) + place_of(0, index), {geometry(0).dtype, {}, {}},
                {Fill::Kind::values, {size * (1 + (k / 16.0))}}, seed);
  }
  publish(set, 0);
  poison_set(set);
}

/// Makes the shared memory and the private record agree on a newly filled input.
void Buffers::publish(std::size_t set, std::size_t input) {
  const auto [begin, end] = range(input);
  changed(set + begin, end - begin);
  if (!is_copied(input)) {
    fingerprints_.insert_or_assign({set, input}, Fingerprint({shared_ + set + begin, end - begin}));
    return;
  }
  std::memcpy(shared_ + set + begin, &private_[set + begin], end - begin);
  const std::size_t within = begin - placement_.offsets[0];
  if (within >= placement_.master_bytes) return;
  // A master copy of several inputs holds the guard zones between them too.
  const std::size_t bytes = std::min(
      placement_.offsets[input + 1] > begin ? placement_.offsets[input + 1] - begin : end - begin,
      placement_.master_bytes - within);
  const std::size_t master = set + placement_.master_offset + within;
  for (std::byte* memory : {shared_, private_.get()}) {
    std::memcpy(memory + master, &private_[set + begin], bytes);
  }
  changed(master, bytes);
}

void Buffers::poison() { poison_set(placement_.set_at(calls_)); }

void Buffers::poison_set(std::size_t set) {
  for (std::size_t i = inputs_; i < placement_.offsets.size(); ++i) {
    if (is_restored(i)) continue;
    poison_tensor(shared_ + set + placement_.offsets[i], geometry(i));
    changed(set + placement_.offsets[i], geometry(i).span_bytes());
  }
}

void Buffers::change_inputs(std::uint64_t call, std::int64_t index, std::uint64_t seed,
                            std::vector<Poke>& pokes, Which which) {
  const std::size_t set = placement_.set_at(call);
  for (std::size_t i = 0; i < inputs_; ++i) {
    const bool overwritten = is_overwritten(*work_, i);
    if (geometry(i).elements() == 0 || work_->fills[i].kind >= Fill::Kind::values ||
        work_->holds(i) || (overwritten && placement_.master_bytes == 0)) {
      continue;
    }
    const DType dtype = geometry(i).dtype;
    if (which == Which::but_indices && may_hold_indices(*work_, i)) continue;
    const std::size_t within = set + place_of(i, index);
    Poke poke{within + placement_.offsets[i], size_of(dtype), 0, !overwritten};
    alignas(std::uint64_t) std::array<std::byte, sizeof poke.bits> value{};
    fill_tensor(value.data(), {dtype, {}, {}}, work_->fills[i], mix(seed, i));
    poke.bits = std::bit_cast<std::uint64_t>(value);
    if (is_copied(i)) {
      poke.checked = !overwritten;
      std::memcpy(&poke.was, &private_[poke.offset], poke.size);
      std::memcpy(&private_[poke.offset], value.data(), poke.size);
    } else {
      fingerprints_.at({set, i}).expect(within - set, std::span(value).first(poke.size));
    }
    pokes.push_back(poke);
    if (is_restored(i)) {
      poke.offset += placement_.master_offset - placement_.offsets[0];
      std::memcpy(&private_[poke.offset], &poke.bits, poke.size);
      pokes.push_back(poke);
    }
  }
}

void Buffers::poison_outputs(std::uint64_t call, std::int64_t index,
                             std::vector<Poke>& pokes) const {
  for (std::size_t i = inputs_; i < placement_.offsets.size(); ++i) {
    if (geometry(i).elements() == 0 || is_restored(i)) continue;
    pokes.push_back({placement_.set_at(call) + placement_.offsets[i] + place_of(i, index),
                     size_of(geometry(i).dtype), poison_of(geometry(i).dtype), false});
  }
}

void Buffers::fetch_outputs() {
  if (mirror_ == nullptr || std::exchange(fetched_, true)) return;
  const std::size_t set = placement_.set_at(calls_ - 1);
  std::vector<Extent> outputs;
  for (std::size_t i = inputs_; i < placement_.offsets.size(); ++i) {
    outputs.push_back({set + range(i).begin, set + range(i).end});
  }
  mirror_->download(outputs);
}

const opbench_problem& Buffers::last_call() {
  fetch_outputs();
  return describe(calls_ - 1);
}

const opbench_problem& Buffers::last_call(std::span<const std::int64_t> indices) {
  if (mirror_ == nullptr || fetched_) return describe(calls_ - 1);
  std::vector<Extent> elements;
  for (std::size_t i = inputs_; i < placement_.offsets.size(); ++i) {
    if (geometry(i).elements() == 0) continue;
    for (const std::int64_t index : indices) {
      const std::size_t at = placement_.set_at(calls_ - 1) + range(i).begin + place_of(i, index);
      elements.push_back({at, at + size_of(geometry(i).dtype)});
    }
  }
  mirror_->download(elements);
  return describe(calls_ - 1);
}

const opbench_problem& Buffers::describe(std::uint64_t call) {
  const std::size_t set = placement_.set_at(call);
  for (std::size_t i = 0; i < placement_.offsets.size(); ++i) {
    problem_.tensors()[i].dl.data =
        i < inputs_ ? original(set, i) : shared_ + set + placement_.offsets[i];
  }
  return problem_.raw();
}

void Buffers::require_intact() {
  if (mirror_ != nullptr) {
    switch_to(*mirror_);  // Or the download would undo what has changed here since its last call.
    mirror_->download(std::array{Extent{Placement::header_bytes, placement_.ring_end()}});
    fetched_ = true;
  }
  const std::vector<Extent> kept = outside(true);
  for (std::uint64_t call = 0; call < placement_.sets; ++call) {
    const std::size_t set = placement_.set_at(call);
    for (const auto [begin, end] : kept) {
      const std::byte* from = shared_ + set + begin;
      if (std::memcmp(from, &private_[set + begin], end - begin) == 0) continue;
      const auto found = std::mismatch(from, from + (end - begin), &private_[set + begin]);
      report_damage(set, begin + static_cast<std::size_t>(found.first - from));
    }
  }
  for (const auto& [place, fingerprint] : fingerprints_) {
    if (const auto pages = fingerprint.changed_pages(); !pages.empty()) {
      throw Fault(Status::wrong,
                  fmt::format("changed input {}, within the {} bytes from byte {}", place.second,
                              Fingerprint::page_bytes, pages[0]),
                  Check{.max_error = INFINITY, .bound = work_->bound, .unit = "ulp"});
    }
  }
}

void Buffers::require_gaps_intact() {
  for (std::size_t input = 0; input < inputs_; ++input) {
    if (!is_overwritten(*work_, input) || geometry(input).contiguous()) continue;
    fetch_outputs();
    const std::size_t set = placement_.set_at(calls_ - 1);
    const auto [begin, end] = range(input);
    std::vector<std::byte> wanted(&private_[set + begin], &private_[set + end]);
    copy_elements(wanted.data(), shared_ + set + begin, geometry(input));
    const auto found = std::mismatch(wanted.begin(), wanted.end(), shared_ + set + begin);
    if (found.first == wanted.end()) continue;
    report_damage(set, begin + static_cast<std::size_t>(found.first - wanted.begin()));
  }
}

void Buffers::report_damage(std::size_t set, std::size_t at) const {
  const auto distance = [&](std::size_t tensor) {
    const auto [begin, end] = range(tensor);
    return at < begin ? begin - at : at < end ? 0 : at - end + 1;
  };
  std::size_t nearest = 0;
  for (std::size_t tensor = 1; tensor < placement_.offsets.size(); ++tensor) {
    if (distance(tensor) <= distance(nearest)) nearest = tensor;
  }
  const bool input = nearest < inputs_;
  const DType dtype = geometry(nearest).dtype;
  const auto size = static_cast<std::int64_t>(size_of(dtype));
  at -= at % size_of(dtype);
  const std::int64_t offset =
      (static_cast<std::int64_t>(at) - static_cast<std::int64_t>(range(nearest).begin)) / size;
  const bool inside = distance(nearest) == 0;
  const BadElement bad{
      fmt::format("{} {}", input ? "input" : "output", input ? nearest : nearest - inputs_),
      inside && input ? index_at(problem_.tensors()[nearest], offset) : offset,
      value_at(&private_[set + at], dtype), value_at(shared_ + set + at, dtype)};
  const char* deed = !inside ? "wrote outside"
                     : input ? "changed"
                             : "wrote between the elements of";
  throw Fault(Status::wrong, fmt::format("{} {}", deed, bad.tensor),
              Check{INFINITY, work_->bound, "ulp", 0, 0, bad});
}

}  // namespace opbench::engine
