#pragma once

#include <array>
#include <opbench/views.hpp>

namespace opbench::gpu {

/// The op's attributes, in the order that its row reads them. Thresholds are rounded to the dtype.
std::array<double, 3> unary_settings(std::string_view op, const Problem& problem);

}  // namespace opbench::gpu
