#include "engine/run/player.hpp"

namespace opbench::engine {
namespace {

class CallPlayer final : public Player {
 public:
  CallPlayer(const Seat& seat, const Method& method) : Player(seat), method_(method) {}

  bool on_gpu() const override { return method_.on_gpu; }

  Profiled profile() override {
    const auto [check, time_ns] = alone([&](Worker& w) { return checker().first_call(w); });
    return {time_ns, worker().breakdown(), check};
  }

  /// A checked call finds its weights in the cache, so the timed ones are no measure for it.
  bool find_shortcuts(double time_ns) override {
    set_up();  // The bench may be new.
    if (method_.cache == Cache::weights) time_ns = 0;
    return alone([&](Worker& w) { return checker().find_shortcuts(w, time_ns); });
  }

  std::optional<std::int64_t> count_allocations() override {
    if (method_.on_gpu || !worker().usage().metered) return {};
    alone([&](Worker& w) { buffers().call(w, {.batches = {1}, .metered = true}); });
    return worker().usage().allocations;
  }

  Check check_after(double time_ns) override {
    return alone([&](Worker& w) { return checker().after_timing(w, time_ns); });
  }

 private:
  std::vector<double> play(const Batches& batches, bool verify) override {
    Batches with_single = batches;
    if (batches.back() != 1 || method_.cache == Cache::weights) with_single.push_back(1);
    std::vector<double> elapsed =
        verify ? checker().spot(worker(), std::move(with_single))
               : buffers().call(worker(), {.batches = batches, .timed = true});
    elapsed.resize(batches.size());
    note_request();
    return elapsed;
  }

  Method method_;
};

/// Its kernel is never called.
class UncalledPlayer : public Player {
 public:
  using Player::Player;

  double set_up() override { return 0; }
  Profiled profile() override { return {prepare_ns(), worker().breakdown()}; }
  Check check_after(double /*time_ns*/) override { return {}; }

 protected:
  std::vector<double> play(const Batches& batches, bool /*verify*/) override {
    std::vector<double> elapsed = worker().compile(batches);
    note_request();
    return elapsed;
  }
};

class PreparationPlayer final : public UncalledPlayer {
 public:
  using UncalledPlayer::UncalledPlayer;

  double set_up() override {
    return alone([&](Worker& w) { return buffers().setup(w); });
  }

  Profiled profile() override {
    Profiled profiled = UncalledPlayer::profile();
    profiled.check = alone([&](Worker& w) { return checker().first_call(w); }).check;
    return profiled;
  }

  /// A compile time says nothing of how many calls are affordable.
  Check check_after(double /*time_ns*/) override {
    return alone([&](Worker& w) { return checker().after_timing(w, INFINITY); });
  }

 private:
  /// The kernel that is spot-checked is the last of those that were timed.
  std::vector<double> play(const Batches& batches, bool verify) override {
    std::vector<double> elapsed = UncalledPlayer::play(batches, verify);
    if (verify) {
      buffers().setup(worker());
      checker().spot(worker(), {1});
    }
    return elapsed;
  }
};

}  // namespace

std::unique_ptr<Player> Player::make(const Method& method, const Seat& seat) {
  if (method.checked == Method::Checked::never) return std::make_unique<UncalledPlayer>(seat);
  if (method.timed == Method::Timed::calls) return std::make_unique<CallPlayer>(seat, method);
  return std::make_unique<PreparationPlayer>(seat);
}

std::vector<double> Player::time(const Batches& batches, bool verify) {
  try {
    std::vector<double> elapsed = play(batches, verify);
    if (watched) buffers().require_intact();
    return elapsed;
  } catch (const Fault& fault) {
    // Another kernel's damage would make this one look wrong, or crash it.
    if (shares && !watched) buffers().require_intact();
    throw Blame{entry(), fault};
  }
}

double Player::set_up() {
  return alone([&](Worker& w) { return buffers().setup(w); });
}

void Player::note_request() {
  breakdown_ = worker().breakdown();
  stolen_ns_ = worker().usage().stolen_ns;
}

}  // namespace opbench::engine
