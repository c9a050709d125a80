// What the page is told of a history, in a report and in a dashboard.
#pragma once

#include "engine/history/trends.hpp"
#include "engine/report/html/data.hpp"

namespace opbench::engine::page {

/// Every sweep, with its commit. The page names one by its place in this list.
Json runs_json(const Trends* trends);

/// Its times from its machine's sweep `since` on, with their steps; and whatever is open.
Json trend_json(const Trend& trend, std::uint32_t since = 0);

}  // namespace opbench::engine::page
