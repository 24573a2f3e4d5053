#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace ergon::app {

struct Option {
  std::string name;  ///< As "interval,i", or without a short form.
  std::string value; ///< What its help calls the value. Empty for a switch.
  std::string help;
};

/// A command's options, under the headings that its help shows.
class Options {
public:
  struct Group {
    std::string heading;
    std::vector<Option> options;
  };

  /// Adds to the group with this heading, which it starts if need be.
  void add(const std::string& heading, const std::vector<Option>& options);

  [[nodiscard]] const std::vector<Group>& groups() const { return groups_; }
  [[nodiscard]] std::string help() const;

private:
  std::vector<Group> groups_;
};

/// A parsed command line. Getters take an option's long name, and throw a UsageError that names the
/// option if its value is not of their type. Where one value is wanted, the last one given wins.
class Arguments {
public:
  Arguments(const Options& options, std::span<const std::string> words, bool wraps_command);

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> all(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text(const std::string& name) const;
  [[nodiscard]] std::optional<double> number(const std::string& name) const;
  [[nodiscard]] std::optional<std::chrono::nanoseconds> duration(const std::string& name) const;

  /// Returns the position of the value among `choices`, in any letter case.
  [[nodiscard]] std::optional<std::size_t> choice(const std::string& name,
                                                  std::span<const std::string> choices) const;

  /// The words that are no options, with those after "--".
  [[nodiscard]] std::vector<std::string> operands() const { return all(""); }

  /// The words after "--" alone.
  [[nodiscard]] const std::vector<std::string>& after_dashes() const { return after_dashes_; }

  /// Each option and operand with its value, in the order typed. An operand's name is empty.
  [[nodiscard]] const std::vector<std::pair<std::string, std::string>>& in_order() const {
    return given_;
  }

private:
  std::vector<std::pair<std::string, std::string>> given_;
  std::vector<std::string> after_dashes_;
};

/// Reads "250ms", "1.5s", "2m", "1h30m" and so on. A bare number is in seconds.
[[nodiscard]] std::optional<std::chrono::nanoseconds> parse_duration(std::string_view text);

} // namespace ergon::app
