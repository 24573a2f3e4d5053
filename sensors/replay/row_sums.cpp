#include <ergon/sensors/replay/row_sums.hpp>

#include <ergon/bus/error.hpp>

#include <fmt/format.h>
#include <unordered_set>

namespace ergon::replay {

namespace {

/// The root's is empty.
std::string_view without_last_slashes(std::string_view path) {
  return path.substr(0, path.find_last_not_of('/') + 1);
}

bool has_ancestor(std::string_view path, const std::unordered_set<std::string_view>& paths) {
  for (auto slash = path.find('/'); slash != std::string_view::npos;
       slash = path.find('/', slash + 1))
    if (paths.contains(path.substr(0, slash)))
      return true;
  return false;
}

} // namespace

Figure remainder_of(Figure whole, Figure part) {
  const auto left = whole.value - part.value;
  return {left < 0 ? 0 : left, whole.marks | part.marks};
}

void check_frame_size(std::size_t rows, std::size_t columns) {
  constexpr std::size_t most_figures = 16'000'000;
  if (rows * columns > most_figures)
    throw Error{fmt::format("a tick of {} rows by {} columns is past the limit of {} figures", rows,
                            columns, most_figures)};
}

void TargetSum::set_rows(const RowsPtr& rows) {
  if (rows == rows_)
    return;
  rows_ = rows;
  std::unordered_set<std::string_view> cgroups;
  for (const auto& row : *rows)
    if (row.kind == Kind::cgroup)
      cgroups.insert(without_last_slashes(row.name));
  counted_.clear();
  for (auto position = first_target_row; position < rows->size(); ++position) {
    const auto& row = (*rows)[position];
    if (row.kind != Kind::cgroup || !has_ancestor(without_last_slashes(row.name), cgroups))
      counted_.push_back(position);
  }
}

Figure TargetSum::of(std::span<const Figure> figures) const {
  if (counted_.empty())
    return {0};
  Figure sum;
  for (const auto row : counted_)
    add_part(sum, figures[row]);
  return sum;
}

} // namespace ergon::replay
