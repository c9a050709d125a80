// How a signal that ended a worker is told to the user.
#pragma once

#include <string>

namespace opbench::engine {

/// Such as "SIGSEGV (Segmentation fault)".
std::string name_of_signal(int signal);

}  // namespace opbench::engine
