#include <ergon/bus/text.hpp>

#include <ergon/bus/error.hpp>
#include <ergon/tests/support/property.hpp>
#include <ergon/tests/support/support.hpp>

using namespace ergon;

TEST_CASE("a number with anything after it is no number") {
  CHECK(parse_number<int>(" 42\n") == 42);
  CHECK_FALSE(parse_number<int>("42x"));
  CHECK_FALSE(parse_number<int>(""));
  CHECK_FALSE(parse_number<unsigned>("-1"));
}

TEST_CASE("near names are those within a few typing errors, or that contain the text") {
  const std::vector<std::string> names{"firefox-esr", "bash", "Firefox", "sshd"};
  CHECK(near_names("fierfox", names, 3) == std::vector<std::string>{"Firefox"});
  CHECK(near_names("firefox", names, 3) == std::vector<std::string>{"Firefox", "firefox-esr"});
  CHECK(near_names("postgres", names, 3).empty());
}

TEST_CASE("a rejected name comes with the nearest right one") {
  const std::vector<std::string> names{"table", "csv", "json"};
  CHECK_THROWS_WITH_AS(reject_name("format", "jsno", names),
                       "unknown format 'jsno'; did you mean 'json'? The choices are table, csv, "
                       "json.",
                       UsageError);
}

TEST_CASE("printable text keeps letters and escapes what a terminal would obey") {
  CHECK(printable("caf\xc3\xa9 \x1b[2J\n\xff\xc2\x9b") ==
        "caf\xc3\xa9 \\x1b[2J\\x0a\\xff\\xc2\\x9b");
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
}

TEST_CASE("printable text needs no second pass") {
  test::check_property([](const std::string& bytes) {
    const auto once = printable(bytes);
    RC_ASSERT(printable(once) == once);
    RC_ASSERT(once.find('\x1b') == std::string::npos);
  });
}
