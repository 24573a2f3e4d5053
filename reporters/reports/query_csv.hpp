#pragma once

#include <ergon/recording/query/query.hpp>
#include <ergon/reporters/output.hpp>

namespace ergon {

/// Runs a query, and writes its rows as CSV under a header. Null is empty, and a blob is in hex.
void write_query_csv(recording::Query& query, Output& output);

} // namespace ergon
