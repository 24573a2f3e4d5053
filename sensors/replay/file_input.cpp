#include <ergon/sensors/replay/input.hpp>
#include <ergon/sensors/system/files.hpp>

#include <algorithm>
#include <fcntl.h>

namespace ergon::replay {

namespace {

/// Files and pipes, merged by always reading the one that is furthest behind.
class FileInput : public Input {
public:
  FileInput(const ReplaySettings& settings, Intake& intake) : stop_{settings.stop} {
    for (const auto& input : settings.inputs) {
      std::error_code ignored;
      if (input == "-" || !std::filesystem::is_directory(input, ignored)) {
        open(input, intake);
        continue;
      }
      for (const auto& name : list_directory(input))
        if (const auto path = std::filesystem::path{input} / name;
            !name.starts_with('.') && is_regular_file(path, ignored))
          open(path, intake);
    }
    window_ticks_ += feeds_.size();
  }

  Arrival next(Record& record, Diagnostics& diagnostics) override {
    while (!feeds_.empty()) {
      const auto behind = std::ranges::min_element(feeds_, {}, &Feed::time_ns);
      auto& feed = **behind;
      if (feed.next(record, diagnostics))
        return Arrival::record;
      if (feed.stream().ended()) {
        feed.check_used();
        feeds_.erase(behind);
        continue;
      }
      std::array descriptors{pollfd{stop_, POLLIN}, pollfd{feed.stream().descriptor(), POLLIN}};
      paused_ = !wait_for_input(descriptors, !paused_ && feeds_.size() == 1);
      if (paused_)
        return Arrival::pause;
      if (descriptors[0].revents != 0)
        break;
      feed.stream().read();
    }
    return Arrival::end;
  }

  [[nodiscard]] std::size_t window_ticks() const override { return window_ticks_; }

private:
  void open(const std::string& path, Intake& intake) {
    feeds_.push_back(std::make_unique<Feed>(open_input(path), name_of_input(path), intake));
  }

  int stop_;
  std::vector<std::unique_ptr<Feed>> feeds_;
  std::size_t window_ticks_ = 64;
  bool paused_ = false;
};

} // namespace

std::string name_of_input(const std::string& path) {
  return path == "-" ? "standard input" : printable(path);
}

Descriptor open_input(const std::string& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer, deaf to a stop.
  Descriptor file{path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
  if (const int cause = errno; !file)
    throw Error{with_errno("cannot read " + name_of_input(path), cause)};
  return file;
}

std::unique_ptr<Input> open_files(const ReplaySettings& settings, Intake& intake) {
  return std::make_unique<FileInput>(settings, intake);
}

bool wait_for_input(std::span<pollfd> descriptors, bool briefly) {
  constexpr int pause_ms = 250;
  while (true) {
    const int ready = ::poll(descriptors.data(), descriptors.size(), briefly ? pause_ms : -1);
    if (ready >= 0)
      return ready > 0;
    if (const int cause = errno; cause != EINTR)
      throw Error{with_errno("cannot wait for input", cause)};
  }
}

} // namespace ergon::replay
