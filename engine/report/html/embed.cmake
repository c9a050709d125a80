# Assembles page/ into one C++ source: cmake -DOUTPUT=FILE -P embed.cmake

set(folder "${CMAKE_CURRENT_LIST_DIR}/page")
file(READ "${folder}/style.css" style)

# The scripts become one module, in which each sees the names of all. Constants need this order.
set(parts data text dom address scale glyphs save chart grid columns filter commits timeline)
list(TRANSFORM parts REPLACE ".+" "${folder}/parts/\\0.js")
file(GLOB views "${folder}/views/*.js" "${folder}/dashboard/*.js")
foreach(file IN LISTS parts views ITEMS "${folder}/main.js")
  file(READ "${file}" text)
  string(APPEND script "${text}\n")
endforeach()

set(data [[)page";
extern const char* const html_after_data = R"page(]])
file(READ "${folder}/page.html" page)
string(CONFIGURE "${page}" page @ONLY)
file(WRITE "${OUTPUT}" "namespace opbench::engine {
extern const char* const html_before_data = R\"page(${page})page\";
}
")
