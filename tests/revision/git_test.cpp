#include "engine/revision/git.hpp"

#include "tests/support/catch.hpp"

using opbench::engine::web_page_of;

TEST_CASE("a remote gives its web page, and never its password") {
  for (const char* remote :
       {"https://example.org/a/b", "https://example.org/a/b.git/", "git@example.org:a/b.git",
        "ssh://git@example.org:2222/a/b.git", "https://me:secret@example.org/a/b.git",
        "https://me:se/c@ret@example.org/a/b", "https://example.org/a/b?token=secret"}) {
    CHECK(web_page_of(remote) == "https://example.org/a/b");
  }
  CHECK(web_page_of("http://example.org:8080/a") == "http://example.org:8080/a");
  for (const char* remote : {"", "/srv/git/a.git", "../a", "file:///srv/a.git", "./a:b/c"}) {
    CHECK(web_page_of(remote).empty());
  }
}
