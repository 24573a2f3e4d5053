#include <ergon/sensors/replay/report_shape.hpp>

#include <ergon/sensors/replay/timestamp.hpp>

#include <algorithm>
#include <cstring>

namespace ergon::replay {

namespace {

constexpr std::string_view decimal_digits = "0123456789";

/// Reads a whole number of up to 18 digits. Sensors that store doubles add ".0" to it.
bool take_whole(const char*& at, const char* end, std::int64_t& number) {
  constexpr std::ptrdiff_t most_digits = 18;
  const char* first = at;
  const char* last = first + std::min(most_digits, end - first);
  const char* next = first;
  std::int64_t sum = 0;
  for (; next != last && static_cast<unsigned char>(*next - '0') < 10; ++next)
    sum = sum * 10 + (*next - '0');
  number = sum;
  at = end - next > 1 && next[0] == '.' && next[1] == '0' ? next + 2 : next;
  return next != first && (*first != '0' || next == first + 1);
}

/// Reads up to the first byte that ends a string, or that would need decoding.
std::string_view take_plain_text(const char*& at, const char* end) {
  const char* last = std::find_if(at, end, [](char letter) {
    return static_cast<signed char>(letter) < ' ' || letter == '"' || letter == '\\';
  });
  return {std::exchange(at, last), last};
}

bool same_number(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b));
}

bool same_report(const Record& a, const Record& b) {
  const auto same_times = [](const Sample& x, const Sample& y) {
    return same_number(x.enabled_ns, y.enabled_ns) && same_number(x.running_ns, y.running_ns);
  };
  const auto number = [](const Value& value) { return value.figure.value; };
  return a.time_ns == b.time_ns && a.interval_ns == b.interval_ns && a.target == b.target &&
         std::ranges::equal(a.samples, b.samples, same_times) &&
         std::ranges::equal(a.values, b.values, {}, number, number);
}

} // namespace

/// Cuts a line of valid JSON, without escapes, into steps.
class ReportShape::Learner {
public:
  explicit Learner(std::string_view line) : line_{line} {
    for (std::size_t at = 0; at < line.size();)
      at = pass_token(at);
    add_step(line.size(), line.size(), Hole::end);
  }

  std::vector<Step> steps;
  std::size_t values = 0;
  std::size_t samples = 0;

private:
  /// Within the report: groups, a group, a socket and a CPU.
  static constexpr int event_depth = 5;

  std::size_t pass_token(std::size_t at) {
    const char letter = line_[at];
    if (letter == '"')
      return pass_string(at + 1, line_.find('"', at + 1));
    if (decimal_digits.find(letter) != std::string_view::npos)
      return pass_number(at, line_.find_first_not_of("0123456789.eE+-", at));
    samples += letter == '}' && at_events() ? 1 : 0;
    if (letter == '{' || letter == '[')
      ++depth_;
    else if (letter == '}' || letter == ']')
      --depth_;
    return at + 1;
  }

  std::size_t pass_string(std::size_t first, std::size_t end) {
    if (line_[line_.find_first_not_of(" \t\r", end + 1)] == ':') {
      key_ = line_.substr(first, end - first);
      member_ = depth_ == 1 ? key_ : member_;
    } else if (member_ == "timestamp") {
      add_step(first, end, Hole::time_text);
    } else if (member_ == "target") {
      add_step(first, end, Hole::target);
    } else if (member_ == "_id") {
      add_step(first, end, Hole::other_text);
    }
    return end + 1;
  }

  std::size_t pass_number(std::size_t first, std::size_t end) {
    if (member_ == "timestamp")
      add_step(first, end, Hole::time);
    else if (member_ == "interval_ns")
      add_step(first, end, Hole::interval);
    else if (at_events() && key_ == "time_enabled")
      add_step(first, end, Hole::enabled, samples);
    else if (at_events() && key_ == "time_running")
      add_step(first, end, Hole::running, samples);
    else if (at_events())
      add_step(first, end, Hole::value, values++);
    return end;
  }

  [[nodiscard]] bool at_events() const { return depth_ == event_depth && member_ == "groups"; }

  void add_step(std::size_t first, std::size_t end, Hole hole, std::size_t index = 0) {
    steps.push_back({std::string{line_.substr(fixed_from_, first - fixed_from_)}, hole, index});
    fixed_from_ = end;
  }

  std::string_view line_;
  std::string_view member_; ///< The key of the report's member that it is in.
  std::string_view key_;
  std::size_t fixed_from_ = 0;
  int depth_ = 0;
};

std::optional<ReportShape> ReportShape::of(std::string_view line, const Record& record) {
  if (line.find('\\') != std::string_view::npos)
    return std::nullopt;
  Learner learner{line};
  if (learner.values != record.values.size() || learner.samples != record.samples.size())
    return std::nullopt;
  ReportShape shape;
  shape.steps_ = std::move(learner.steps);
  shape.samples_ = record.samples;
  shape.values_ = record.values;
  Record again;
  if (shape.read(line, again) != line.size() || !same_report(again, record))
    return std::nullopt;
  return shape;
}

std::size_t ReportShape::read(std::string_view text, Record& record) const {
  record.samples = samples_;
  record.values = values_;
  const char* at = text.data();
  const char* const end = at + text.size();
  for (const auto& step : steps_) {
    if (static_cast<std::size_t>(end - at) < step.text.size() ||
        std::memcmp(at, step.text.data(), step.text.size()) != 0)
      return 0;
    at += step.text.size();
    if (!read_hole(step, at, end, record))
      return 0;
  }
  record.origin = Origin::hwpc;
  return static_cast<std::size_t>(at - text.data());
}

inline bool ReportShape::read_hole(const Step& step, const char*& at, const char* end,
                                   Record& record) {
  std::int64_t number = 0;
  if (step.hole <= Hole::interval && !take_whole(at, end, number))
    return false;
  const auto amount = static_cast<double>(number);
  try {
    switch (step.hole) {
    case Hole::value: record.values[step.index].figure.value = amount; break;
    case Hole::enabled: record.samples[step.index].enabled_ns = amount; break;
    case Hole::running: record.samples[step.index].running_ns = amount; break;
    case Hole::time: record.time_ns = time_of_number(number); break;
    case Hole::interval: record.interval_ns = number; break;
    case Hole::time_text: record.time_ns = time_of_text(take_plain_text(at, end)); break;
    case Hole::target: record.target = take_plain_text(at, end); break;
    case Hole::other_text: take_plain_text(at, end); break;
    case Hole::end: break;
    }
  } catch (const BadRecord&) {
    // The line may only be cut short by the end of the buffer. If not, the parser says what is
    // wrong.
    return false;
  }
  return true;
}

std::size_t ReportShapes::read(std::string_view text, Record& record) {
  auto& guess = successors_[latest_];
  for (std::size_t tried = 0; tried < shapes_.size(); ++tried) {
    if (const auto size = shapes_[guess].read(text, record)) {
      latest_ = guess;
      return size;
    }
    record.clear();
    guess = guess + 1 == shapes_.size() ? 0 : guess + 1;
  }
  return 0;
}

void ReportShapes::learn(std::string_view line, const Record& record) {

  constexpr std::uint64_t rarely = 61;
  ++lines_offered_;
  if (lines_offered_ > rarely && lines_offered_ % rarely != 0)
    return;
  auto shape = ReportShape::of(line, record);
  if (!shape)
    return;
  if (shapes_.size() == most_shapes)
    shapes_.erase(shapes_.begin());
  shapes_.push_back(std::move(*shape));
}

} // namespace ergon::replay
