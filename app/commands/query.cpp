#include <ergon/app/command.hpp>
#include <ergon/app/output_options.hpp>
#include <ergon/app/recording_options.hpp>
#include <ergon/reporters/reports/query_csv.hpp>

namespace ergon::app {

namespace {

void describe_query(Options& options) {
  describe_file_options(options, "the CSV");
}

int run_query(const Arguments& arguments) {
  const auto operands = arguments.operands();
  if (operands.size() != 2)
    throw UsageError{"give a recording and one query in quotes, as in "
                     "`ergon query FILE 'SELECT * FROM ticks'`"};
  refuse_to_replace(operands[0], arguments);
  Destination destination{arguments, STDOUT_FILENO};
  recording::Query query{operands[0], operands[1]};
  warn_if_unfinished(query.reader());
  write_query_csv(query, *destination.open());
  return 0;
}

} // namespace

Command query_command() {
  return {"query",
          "FILE 'SQL'",
          "run SQL on a recording's ticks, thread states, calls and samples, and print CSV",
          "  ergon query run.ergon 'SELECT target, sum(joules) FROM ticks GROUP BY target'\n"
          "  ergon query run.ergon \"SELECT * FROM thread_state WHERE state = 'D' ORDER BY dur "
          "DESC LIMIT 9\"\n"
          "  ergon query run.ergon 'SELECT * FROM stats WHERE value > 0'\n"
          "  ergon query run.ergon 'PRAGMA table_info(thread_state)'\n",
          describe_query,
          run_query};
}

} // namespace ergon::app
