// Two cases with the same axes may still differ, in a layout or in a size that their spec wrote
// out. Only their ids show that.
#pragma once

#include <string>
#include <vector>

#include "engine/report/plot/axes.hpp"

namespace opbench::engine::plot {

/// A case's inputs and attributes as its id has them, less the attributes that are axes.
struct Work {
  std::string text;
  const Axis::Level* x = nullptr;
  const Result* result = nullptr;
};

std::string work_text(const Entry& entry);

/// The text with `*` for each size.
std::string outline_of(const std::string& work);

/// Those sizes.
std::vector<double> sizes_in(const std::string& work);

/// For each of these distinct works, the name of its form, such as "Mx64,64x4M". Those of one form
/// differ only as the param `x` makes them.
std::vector<std::string> forms_of(std::span<const Work> works, const Axis& x);

}  // namespace opbench::engine::plot
