#include <ergon/sensors/samples/address_space.hpp>

#include <ergon/bus/text.hpp>
#include <ergon/sensors/samples/hex_number.hpp>

#include <algorithm>

namespace ergon {

AddressSpace::Source& AddressSpace::add(Mapped mapped) {
  const auto start = mapped.start;
  const auto end = std::max(start, mapped.end);
  const auto source = std::make_shared<Source>(Source{std::move(mapped)});
  const auto first = std::ranges::upper_bound(pieces_, start, {}, &Piece::end);
  const auto last = std::ranges::lower_bound(first, pieces_.end(), end, {}, &Piece::start);
  std::vector<Piece> pieces;
  if (first != last && first->start < start)
    pieces.push_back({first->start, start, first->source});
  pieces.push_back({start, end, source});
  if (first != last && last[-1].end > end)
    pieces.push_back({end, last[-1].end, last[-1].source});
  pieces_.insert(pieces_.erase(first, last), pieces.begin(), pieces.end());
  return *source;
}

AddressSpace::Source* AddressSpace::at(std::uint64_t address) const {
  const auto piece = std::ranges::upper_bound(pieces_, address, {}, &Piece::end);
  return piece != pieces_.end() && piece->start <= address ? piece->source.get() : nullptr;
}

std::vector<Mapped> parse_maps(std::string_view text, std::int64_t unix_ns) {
  std::vector<Mapped> mappings;
  while (!text.empty()) {
    auto line = take_until(text, '\n');
    const auto start = hex_number(take_until(line, '-'));
    const auto end = hex_number(take_word(line));
    const auto access = take_word(line);
    const auto offset = hex_number(take_word(line));
    take_word(line);
    const auto inode = parse_number<std::uint64_t>(take_word(line));
    if (start && end && offset && inode && access.find('x') != std::string_view::npos)
      mappings.push_back({*start, *end, *offset, *inode, std::string{trim(line)}, unix_ns});
  }
  return mappings;
}

} // namespace ergon
