// Keeps exceptions from crossing the C ABI.
#pragma once

#include <opbench/abi.h>

#include <cstdio>
#include <new>
#include <opbench/views.hpp>

namespace opbench::detail {

inline opbench_status answer(opbench_status status, opbench_message* message, const char* prefix,
                             const char* text) {
  std::snprintf(message->text, sizeof message->text, "%s%s", prefix, text);
  return status;
}

template <class F>
opbench_status guard(opbench_message* message, F&& body) noexcept {
  try {
    body();
    return OPBENCH_OK;
  } catch (const Unsupported& refusal) {
    return answer(OPBENCH_UNSUPPORTED, message, "", refusal.what());
  } catch (const std::bad_alloc&) {
    return answer(OPBENCH_FAILED, message, "", "ran out of memory (std::bad_alloc)");
  } catch (const std::exception& error) {
    return answer(OPBENCH_FAILED, message, "threw: ", error.what());
  } catch (...) {
    return answer(OPBENCH_FAILED, message, "", "threw something that is not a std::exception");
  }
}

}  // namespace opbench::detail
