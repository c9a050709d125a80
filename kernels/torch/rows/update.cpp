#include <set>

#include "kernels/common/in_place.hpp"
#include "kernels/torch/table.hpp"

namespace opbench::torch {

Rows update_rows() {
  static std::set<std::string> names;  // The rows point into it.
  const auto in_place = [](std::string name) {
    name.insert(std::min(name.find('.'), name.size()), "_");
    return names.insert(std::move(name)).first->c_str();
  };
  Rows rows{{"addcmul"}, {"addcmul_"}};
  for (const Counterpart& row : binary_rows()) {
    if (!has_in_place_form(row.op)) continue;
    // Only the plain form of `pow` has an overload for a number as its base.
    const char* overload = row.op == std::string_view("pow") ? "pow.Tensor" : row.overload;
    rows.push_back({in_place(row.op), in_place(overload), row.dtypes});
  }
  return rows;
}

}  // namespace opbench::torch
