#include <ergon/actors/commands/variants.hpp>

#include <ergon/bus/error.hpp>

#include <doctest/doctest.h>

namespace ergon::test {

using Texts = std::vector<std::string>;

TEST_CASE("lists and ranges give the values that were typed") {
  CHECK(SweptParameter::listed("n", "a,b\\,c,").values == Texts{"a", "b,c", ""});
  CHECK(SweptParameter::ranged("n", 1, 8, 3).values == Texts{"1", "4", "7"});
  CHECK(SweptParameter::ranged("n", -0.3, 0.3, 0.1).values ==
        Texts{"-0.3", "-0.2", "-0.1", "0", "0.1", "0.2", "0.3"});
  CHECK(SweptParameter::ranged("n", 1e9, 1e9, 1).values == Texts{"1000000000"});
  CHECK_THROWS_AS(std::ignore = SweptParameter::ranged("n", 2, 1, 1), UsageError);
  CHECK_THROWS_AS(std::ignore = SweptParameter::ranged("n", 1, 2, 0), UsageError);
  CHECK_THROWS_AS(std::ignore = SweptParameter::ranged("n", 1, 1e18, 1), UsageError);
}

TEST_CASE("a command takes each combination of the parameters that it or its preparation names") {
  const auto all = variants_of({.commands = {{"cc -O{level} {file}"}, {"tcc"}},
                                .as_text = true,
                                .preparations = {"touch {file}"},
                                .parameters = {{"level", {"1", "2"}}, {"file", {"a", "b"}}}});
  Texts names;
  for (const auto& variant : all)
    names.push_back(variant.name);
  CHECK(names ==
        Texts{"cc -O1 a", "cc -O1 b", "cc -O2 a", "cc -O2 b", "tcc (file=a)", "tcc (file=b)"});
  CHECK(all[1].arguments == Texts{"cc", "-O1", "b"});
  CHECK(all[1].preparation_arguments == Texts{"touch", "b"});
  CHECK(all[1].shell.empty());
}

TEST_CASE("a program's arguments stay whole, and values and other braces stay as they are") {
  const auto all =
      variants_of({.commands = {{"awk", "{print $1} {n}"}}, .parameters = {{"n", {"x {n}"}}}});
  CHECK(all.at(0).arguments == Texts{"awk", "{print $1} x {n}"});
}

TEST_CASE("if one command needs a shell, all get it") {
  for (const auto* line : {"a | b", "A=1 b", "exit 3", "echo 'a b'", "ls *.c"}) {
    const auto all = variants_of({.commands = {{"dd bs=1"}, {line}}, .as_text = true});
    CHECK(all[0].arguments == Texts{"/bin/sh", "-c", "dd bs=1"});
    CHECK(all[1].arguments == Texts{"/bin/sh", "-c", line});
  }
  CHECK(variants_of({.commands = {{" dd\tbs=1 "}}, .as_text = true})[0].arguments ==
        Texts{"dd", "bs=1"});
}

} // namespace ergon::test
