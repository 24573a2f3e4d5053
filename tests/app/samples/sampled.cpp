#include <ergon/tests/app/samples/sampled.hpp>

#include <ergon/bus/text.hpp>

#include <csignal>

namespace ergon::test {

namespace {

std::string rows_from(const std::filesystem::path& file, const std::string& query) {
  const auto outcome = run(ergon_with({"query", file, query}));
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out.substr(outcome.out.find('\n') + 1);
}

} // namespace

Sampled::Sampled(const std::filesystem::path& file, const Outcome& recorder, int status)
    : file_{file}, said_{recorder.err} {
  INFO(said_);
  REQUIRE(recorder.status == status);
  stacks_ = rows_from(file_, "SELECT count(*), stack FROM samples GROUP BY stack");
}

double Sampled::number(const std::string& query) const {
  const auto result = parse_number<double>(rows_from(file_, query));
  REQUIRE(result);
  return *result;
}

double Sampled::count(const std::string& pattern) const {
  return number("SELECT count(*) FROM samples WHERE stack GLOB '" + pattern + "'");
}

double Sampled::stat(const std::string& name) const {
  return number("SELECT total(value) FROM stats WHERE name = '" + name + "'");
}

Bench::Bench() {
  std::filesystem::permissions(folder_.path(), std::filesystem::perms::all);
  for (const auto* name : {"sampled", "sampled_fp", "sampled_left.so", "sampled_right.so"})
    std::filesystem::copy_file(binary_dir() / "tests/bin" / name, path(name));
}

Words Bench::recorder(const Words& arguments, const Words& environment) const {
  return Words{"env", "-C", folder_.path(), "-u", "DEBUGINFOD_URLS"} + environment +
         ergon_with({"record", "--samples", "-o", "run.ergon"}) + arguments;
}

Sampled Bench::record(const Words& arguments, User user, const Words& environment) const {
  std::filesystem::remove(path("run.ergon"));
  return {path("run.ergon"), run(recorder(arguments, environment), user)};
}

Sampled Bench::watch(const Words& arguments, User user,
                     const std::function<void(const Started&)>& work) const {
  std::filesystem::remove(path("run.ergon"));
  Started ergon{recorder(Words{"-i", "20ms"} + arguments), user};
  const auto has_ticked = [&] {
    const auto ticks = run(ergon_with({"query", path("run.ergon"), "SELECT 'yes' FROM ticks"}));
    return ticks.out.find("\nyes") != std::string::npos;
  };
  INFO(ergon.err());
  REQUIRE(eventually(has_ticked));
  work(ergon);
  ergon.signal(SIGINT);
  return {path("run.ergon"), ergon.finish()};
}

bool may_sample(User user) {
  return permitted({"perf", user});
}

void as_each_user(const std::function<void(User)>& test) {
  for (const auto user : {User::current, User::ordinary}) {
    INFO(std::string{user == User::ordinary ? "as an ordinary user" : "as ourselves"});
    if (may_sample(user))
      test(user);
  }
}

void let_go_on(const Started& program) {
  program.send("x");
  program.await_out("done");
}

} // namespace ergon::test
