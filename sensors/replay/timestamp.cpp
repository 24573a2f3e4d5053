#include <ergon/sensors/replay/timestamp.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/sensors/replay/record.hpp>

#include <chrono>

namespace ergon::replay {

namespace {

constexpr std::int64_t ns_per_second = 1'000'000'000;

[[noreturn]] void reject_time(std::string_view text) {
  throw BadRecord{"the timestamp " + excerpt(text) +
                  " is neither whole Unix milliseconds nor like 2021-01-13T09:51:22.630"};
}

/// Reads a text from left to right, and rejects it at the first thing out of place.
class TimeScanner {
public:
  explicit TimeScanner(std::string_view text) : text_{text}, rest_{text} {}

  bool skip(std::string_view letters) {
    const bool found = !rest_.empty() && letters.find(rest_.front()) != std::string_view::npos;
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  void require(bool condition) const {
    if (!condition)
      reject_time(text_);
  }

  /// Reads up to `digits` digits, and the one of `separators` that must follow if there are any.
  int number(int digits, int least, int most, std::string_view separators = {}) {
    require(at_digit());
    int number = 0;
    for (; digits > 0 && at_digit(); --digits)
      number = number * 10 + take_digit();
    require(number >= least && number <= most && (separators.empty() || skip(separators)));
    return number;
  }

  std::int64_t fraction_ns() {
    std::int64_t fraction = 0;
    if (skip(".,"))
      for (auto unit = ns_per_second / 10; at_digit(); unit /= 10)
        fraction += unit * take_digit();
    return fraction;
  }

  std::chrono::minutes offset() {
    skip(" ");
    const bool west = skip("-");
    if (!west && !skip("+")) {
      require(rest_.empty() || rest_ == "Z" || rest_ == "z" || rest_ == "UTC");
      return {};
    }
    int minutes = 60 * number(2, 0, 23);
    skip(":");
    minutes += rest_.empty() ? 0 : number(2, 0, 59);
    require(rest_.empty());
    return std::chrono::minutes{west ? -minutes : minutes};
  }

private:
  [[nodiscard]] bool at_digit() const {
    return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9';
  }

  int take_digit() {
    const int digit = rest_.front() - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view text_;
  std::string_view rest_;
};

std::int64_t time_of_iso(std::string_view text) {
  using namespace std::chrono;
  TimeScanner scanner{text};
  const year whole_years{scanner.number(4, 1970, 2200, "-/")};
  const auto first_day = whole_years / scanner.number(2, 1, 12, "-/");
  const auto date = first_day / scanner.number(2, 1, 31, "Tt ");
  scanner.require(date.ok());
  nanoseconds time = sys_days{date}.time_since_epoch();
  time += hours{scanner.number(2, 0, 23, ":")};
  time += minutes{scanner.number(2, 0, 59, ":")};
  time += seconds{scanner.number(2, 0, 60)};
  time += nanoseconds{scanner.fraction_ns()};
  return (time - scanner.offset()).count();
}

} // namespace

std::int64_t time_of_number(std::int64_t number) {
  // From 2001 to 2096.
  const auto recent = [&](std::int64_t per_second) {
    return number >= 1'000'000'000 * per_second && number < 4'000'000'000 * per_second;
  };
  if (recent(1))
    return number * ns_per_second;
  if (recent(1'000'000))
    return number * 1000;
  if (recent(ns_per_second))
    return number;
  if (number < 0 || number >= 4000 * ns_per_second)
    reject_time(std::to_string(number));
  return number * 1'000'000;
}

std::int64_t time_of_text(std::string_view text) {
  text = trim(text);
  const auto point = text.find('.');
  const auto whole = parse_number<std::int64_t>(text.substr(0, point));
  if (!whole)
    return time_of_iso(text);
  const auto time_ns = time_of_number(*whole);
  if (point == std::string_view::npos)
    return time_ns;
  // A spreadsheet's 1.53926E+12 has lost the digits that tell ticks apart.
  if (*whole == 0 || text.find_first_not_of("0123456789", point + 1) != std::string_view::npos)
    reject_time(text);
  return time_ns +
         TimeScanner{text.substr(point)}.fraction_ns() * (time_ns / *whole) / ns_per_second;
}

} // namespace ergon::replay
