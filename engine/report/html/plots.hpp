// The plots that the page offers. What `opbench plot` would join, measure and choose is worked out
// here, so that the page only draws.
#pragma once

#include "engine/report/html/data.hpp"

namespace opbench::engine::page {

/// `page/views/plot.js` reads it.
Json plots_json(const Results& results);

}  // namespace opbench::engine::page
