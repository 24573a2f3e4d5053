#pragma once

#include <ergon/reporters/output.hpp>
#include <ergon/reporters/text_buffer.hpp>

namespace ergon::exports {

/// Text on its way to an output, of which only a little is held at a time.
class Spool : public TextBuffer {
public:
  explicit Spool(Output& output) : output_{output} {}

  /// Call between records.
  void pass_on() {
    constexpr std::size_t plenty = 128 << 10;
    if (view().size() >= plenty) [[unlikely]]
      flush();
  }

  void flush() {
    output_.write(view());
    clear();
  }

private:
  Output& output_;
};

} // namespace ergon::exports
