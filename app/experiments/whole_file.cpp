#include <ergon/app/experiments/whole_file.hpp>

#include <ergon/bus/text.hpp>

#include <fmt/format.h>

namespace ergon::app {

namespace fs = std::filesystem;

WholeFile::WholeFile(const Arguments& arguments, int default_descriptor, const std::string& option)
    : stream_{arguments, default_descriptor, option}, force_{arguments.has("force")} {
  const fs::path path = arguments.text(option).value_or("-");
  std::error_code error;
  if (path == "-" || path.parent_path() == "/dev" || path.parent_path() == "/dev/fd" ||
      fs::is_other(path, error))
    return;
  const auto refusal = "cannot write " + printable(path.native());
  if (!path.has_filename() || fs::is_directory(path, error))
    throw Error{with_errno(refusal, path.empty() ? ENOENT : EISDIR)};
  // A link is followed, not replaced.
  file_ = fs::weakly_canonical(fs::absolute(path), error);
  if (error || ::access((file_.parent_path() / "").c_str(), W_OK) != 0)
    throw Error{with_errno(refusal, error ? error.value() : errno)};
}

void WholeFile::write(std::string_view text) {
  if (file_.empty())
    return stream_.open()->write(text);
  const auto draft = file_.parent_path() / fmt::format(".ergon-{}.part", ::getpid());
  std::error_code ignored;
  try {
    Output::to_file(draft, false)->write(text);
  } catch (const FatalError&) {
    fs::remove(draft, ignored);
    throw;
  }
  if (const auto old = fs::status(file_, ignored); fs::exists(old)) {
    if (!force_)
      throw Error{fmt::format("{} has appeared meanwhile, so the result is in {}",
                              printable(file_.native()), printable(draft.native()))};
    fs::permissions(draft, old.permissions(), ignored);
  }
  fs::rename(draft, file_);
}

} // namespace ergon::app
