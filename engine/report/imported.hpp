// What an import kept, left out and assumed.
#pragma once

#include "engine/import/model.hpp"
#include "engine/report/document.hpp"

namespace opbench::engine::traces {

Document summary_of(const Model& model, const std::string& trace);

/// The model as a spec, with that summary as its opening comment.
void write_spec(std::ostream& out, const Model& model, const std::string& trace);

}  // namespace opbench::engine::traces
