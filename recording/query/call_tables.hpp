#pragma once

#include <ergon/recording/calls/call_store.hpp>

namespace ergon::recording {

/// Shows a recording's calls and samples as the tables `calls`, `samples`, `flat_profile` and
/// `call_tree`, on its reader's connection. It must outlive the statements that use them.
class CallTables {
public:
  /// `stop` ends a search with an error.
  explicit CallTables(const Reader& reader, const std::stop_token& stop = {});
  CallTables(const CallTables&) = delete;
  CallTables& operator=(const CallTables&) = delete;

private:
  const CallStore& store() { return store_ ? *store_ : store_.emplace(reader_); }

  const Reader& reader_;
  std::optional<CallStore> store_;
};

} // namespace ergon::recording
