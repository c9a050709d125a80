#include "engine/measure/settings.hpp"

namespace opbench::engine {

Values values_of(const Settings& settings) {
  const auto whole = [](auto number) { return number ? Value(std::int64_t{*number}) : Value(); };
  return {{"min_time_s", settings.min_time.count()},
          {"precision", settings.precision},
          {"timeout_s", settings.timeout.count()},
          {"spread_s", settings.spread.count()},
          {"rounds", whole(settings.rounds)},
          {"iterations", whole(settings.iterations)},
          {"warmup", whole(settings.warmup)},
          {"budget_s", settings.budget ? Value(settings.budget->count()) : Value()},
          {"seed", static_cast<std::int64_t>(settings.seed)},
          {"ordinal", std::int64_t{settings.ordinal}},
          {"profile", settings.profile},
          {"quick", settings.quick},
          {"strict", settings.strict},
          {"memory_limit_bytes", settings.memory_limit ? Value(*settings.memory_limit) : Value()}};
}

}  // namespace opbench::engine
