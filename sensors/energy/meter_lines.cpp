#include <ergon/sensors/energy/meter_lines.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/sensors/energy/watts_text.hpp>

#include <array>
#include <cerrno>

namespace ergon {

void MeterLines::add(std::string_view bytes) {
  constexpr std::size_t longest_line = 4096;
  for (const char byte : bytes) {
    if (byte == '\n' || byte == '\r') {
      finish();
    } else if (line_.size() < longest_line) {
      line_ += byte;
    } else if (!std::exchange(dropping_, true)) {
      feed_.skip(line_);
    }
  }
}

void MeterLines::finish() {
  const auto line = trim(line_);
  if (!std::exchange(dropping_, false) && !line.empty() && !line.starts_with('#')) {
    if (const auto watts = parse_watts(line))
      feed_.set_watts(*watts, monotonic_seconds());
    else
      feed_.skip(line);
  }
  line_.clear();
}

void MeterLines::pump(const Descriptor& input, const StopSignal& stop) {
  std::array<char, 16384> block;
  while (stop.await_input(input, longest_silence_seconds)) {
    const auto size = ::read(input.number(), block.data(), block.size());
    if (size == 0)
      finish();
    if (size == 0 || (size < 0 && errno != EAGAIN))
      return;
    if (size > 0)
      add({block.data(), static_cast<std::size_t>(size)});
    // A source that never pauses, such as `yes`, must not cost a whole CPU.
    if (size == std::ssize(block) && !stop.sleep(0.05))
      return;
  }
}

} // namespace ergon
