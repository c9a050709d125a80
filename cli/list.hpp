// What `list` and `describe` both show.
#pragma once

#include "engine/registry/catalogue.hpp"

namespace opbench::cli {

/// The dtypes that one back end takes for an op, on one device and in one pass.
struct Offer {
  std::string backend;
  engine::KernelInfo kernel;
};

/// By op, whether or not the device is present. This inspects every back end.
std::map<std::string, std::vector<Offer>> offers_by_op(engine::Catalogue& catalogue);

}  // namespace opbench::cli
