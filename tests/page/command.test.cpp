#include <ergon/tests/page/story.hpp>

namespace ergon::test {

TEST_CASE("report --html writes the page alone, and with another option the text too") {
  const Recorded recorded;
  recorded.write(story_ticks());
  const std::string out = recorded.folder.path() / "page.html";
  const auto alone = run(ergon_with({"report", recorded.path, "--html", out, "--to", "4s"}));
  CHECK(alone.status == 0);
  CHECK(alone.out.empty());
  CHECK(data_of(content_of(out))["title"] == "a b?%.ergon");
  CHECK(data_of(content_of(out))["ticks"]["rows"][0]["totals"][1] == 12);

  const auto both =
      run(ergon_with({"report", recorded.path, "--html", out, "--force", "--format", "json"}));
  CHECK(summary_of(both.out, "a")["joules"] == 16);
  CHECK(data_of(content_of(out))["ticks"]["rows"][0]["totals"][1] == 16);
  CHECK(run(ergon_with({"report", recorded.path, "--html", "-"})).out == content_of(out));
}

TEST_CASE("--html replaces nothing by mistake") {
  const Recorded recorded;
  recorded.write(story_ticks());
  const std::string old = recorded.folder.write("old.html", "kept");
  const std::string other = recorded.folder.path() / "new.html";
  const auto refusal = [](const Words& arguments) {
    const auto outcome = run(ergon_with(arguments));
    return std::to_string(outcome.status) + outcome.err;
  };
  const Words report{"report", recorded.path, "--html"};
  CHECK(contains(refusal(report + Words{old}), "2ergon: " + old + " exists"));
  CHECK(contains(refusal(report + Words{recorded.path, "--force"}), "would replace the input"));
  CHECK(contains(refusal(report + Words{other, "-o", other}), "the same place"));
  CHECK(contains(refusal(report + Words{old, "--force", "--from", "1h"}), "outside the recording"));
  CHECK(contains(refusal(report + Words{old + "/below"}), "1ergon: cannot write"));
  CHECK(contains(refusal({"compare", "true", "false", "--html", old}), "exists"));
  CHECK(contains(refusal({"run", "--html", other, "true"}), "is for repeated runs"));
  CHECK(content_of(old) == "kept");
  CHECK(recorded.files() == 2);
}

} // namespace ergon::test
