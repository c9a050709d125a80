// What opbench can run: every op in brief, and one op in full.
#pragma once

#include "engine/registry/catalogue.hpp"
#include "engine/report/document.hpp"

namespace opbench::engine {

/// The dtypes that one back end takes for an op, on one device and in one pass.
struct Offer {
  std::string backend;
  KernelInfo kernel;
};

/// By op, whether or not the device is present. This inspects every back end, as do the others.
std::map<std::string, std::vector<Offer>> offers_by_op(Catalogue& catalogue);

Document overview_of_ops(Catalogue& catalogue);
Document description_of(const Op& op, Catalogue& catalogue);

}  // namespace opbench::engine
