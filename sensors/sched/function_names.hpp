#pragma once

#include <ergon/bus/scheduling.hpp>

#include <map>

namespace ergon {

/// Numbers the functions that threads wait in, for a series of batches.
class FunctionNames {
public:
  [[nodiscard]] FunctionId id_of(std::string_view name) {
    if (const auto found = ids_.find(name); found != ids_.end())
      return found->second;
    names_.emplace_back(name);
    return ids_[names_.back()] = static_cast<FunctionId>(names_.size() - 1);
  }

  [[nodiscard]] const std::shared_ptr<const std::vector<std::string>>& all() {
    if (shared_->size() != names_.size())
      shared_ = std::make_shared<const std::vector<std::string>>(names_);
    return shared_;
  }

private:
  std::vector<std::string> names_{""};
  std::map<std::string, FunctionId, std::less<>> ids_{{"", 0}};
  std::shared_ptr<const std::vector<std::string>> shared_ = SchedBatch::no_functions();
};

} // namespace ergon
