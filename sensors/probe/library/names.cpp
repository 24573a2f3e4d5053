#include <ergon/sensors/probe/library/names.hpp>

#include <ergon/sensors/probe/library/link.hpp>

#include <bit>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>

namespace ergon::probe {

namespace {

constexpr std::size_t most_steps = 16;
constexpr std::uint64_t golden = 0x9e3779b97f4a7c15U;

/// Returns the name that `matches`, after adding the key that `make` returns if there is none.
template <class Matches, class Make>
std::uint32_t find_or_add(std::uint64_t start, Matches matches, Make make) {
  auto& names = recorder.arena.load()->names;
  NameKey made{};
  for (std::uint64_t step = 0; step < 256; ++step) {
    const auto name = static_cast<std::uint32_t>((start + step * (step + 1) / 2) % most_names);
    if (name <= overflow_name)
      continue;
    auto key = names[name].key.load();
    if (key == 0) {
      made = made.kind == NameKind::none ? make() : made;
      if (made.kind == NameKind::none)
        break;
      if (names[name].key.compare_exchange_strong(key, std::bit_cast<std::uint64_t>(made)))
        return name;
    }
    if (matches(std::bit_cast<NameKey>(key)))
      return name;
  }
  return overflow_name;
}

std::uint32_t name_text(NameKind kind, const char* text, std::size_t most_bytes) {
  auto& arena = *recorder.arena;
  std::uint64_t hash = 0;
  std::uint32_t size = 0;
  for (; size < most_bytes && text[size] != 0; ++size)
    hash = std::rotl(hash, 7) + static_cast<unsigned char>(text[size]);
  hash = (hash * golden) >> 42;
  const auto matches = [&](NameKey key) {
    return key.kind == kind && key.high == hash && key.low + size < arena.text.size() &&
           arena.text[key.low + size] == 0 && std::memcmp(&arena.text[key.low], text, size) == 0;
  };
  return find_or_add(hash, matches, [&]() -> NameKey {
    if (arena.text_used > arena.text.size())
      return {};
    const std::uint64_t place = arena.text_used.fetch_add(size + 1);
    if (place + size >= arena.text.size())
      return {};
    std::memcpy(&arena.text[place], text, size);
    return NameKey{kind, hash & 0x3fffff, place & UINT32_MAX};
  });
}

/// Takes a line of /proc/self/maps if it holds the address. It writes over the line.
bool take_mapping(char* line, Address address, Mapping& mapping) {
  char* rest = line;
  const Address begin = std::strtoul(rest, &rest, 16);
  const Address end = std::strtoul(rest + 1, &rest, 16);
  if (address < begin || address >= end)
    return false;
  constexpr std::size_t permissions = sizeof " r-xp";
  mapping = {begin, end, std::strtoul(rest + permissions, &rest, 16), overflow_name};
  char* path = std::strchr(rest, '/');
  if (path == nullptr)
    return true;
  struct stat file{};
  ::stat(path, &file);
  const auto mark = mark_of(file);
  std::memcpy(path - mark.size(), mark.data(), mark.size());
  mapping.file = name_text(NameKind::file, path - mark.size(), PATH_MAX + mark.size());
  return true;
}

/// The kernel's list has each file's whole path, and reading it takes none of the loader's locks.
Mapping read_mapping(Workspace& space, Address address) {
  const Shield shield;
  Mapping mapping{address, address + 1, address, overflow_name};
  const int maps = ::open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  std::size_t length = 0;
  bool found = false;
  for (ssize_t size = 0; !found && (size = ::read(maps, &space.block, space.block.size())) > 0;) {
    for (std::size_t at = 0; !found && at < static_cast<std::size_t>(size); ++at) {
      if (space.block[at] == '\n') {
        space.line[length] = 0;
        length = 0;
        found = take_mapping(space.line.data(), address, mapping);
      } else if (length + 1 < space.line.size()) {
        space.line[length++] = space.block[at];
      }
    }
  }
  ::close(maps);
  return mapping;
}

Mapping mapping_of(Address address, std::uint32_t generation) {
  auto& space = *this_thread.workspace;
  for (const auto& known : space.mappings)
    if (known.generation == generation && known.begin <= address && address < known.end)
      return known;
  auto mapping = read_mapping(space, address);
  mapping.generation = generation;
  // The program goes on once the recorder has the file open, and may then delete or replace it.
  if (mapping.file != overflow_name)
    static_cast<void>(ask(mapping.file));
  const Shield shield;
  return space.mappings[space.mappings_made++ % space.mappings.size()] = mapping;
}

Identity judge(std::uint32_t name) {
  return identity_of(name, recorder.rules.asks ? ask(name) : Verdict::keep);
}

} // namespace

constinit KnownFunctions known_functions{};

void KnownFunctions::set(Address function, Identity identity, std::uint32_t generation) {
  for (std::size_t step = 0; step < most_steps; ++step) {
    auto& place = entry(function, step);
    if (Address held = 0; std::atomic_ref{place.function}.compare_exchange_strong(held, function) ||
                          held == function) {
      std::atomic_ref{place.value} = std::uint64_t{generation} << 32 | identity;
      return;
    }
  }
}

Identity identify_function(Address function) {
  for (std::size_t step = 0; step < most_steps; ++step)
    if (const auto known = known_functions.known(known_functions.entry(function, step), function))
      return known;
  const auto generation = known_functions.generation();
  const auto mapping = mapping_of(function, generation);
  const NameKey key{NameKind::function, mapping.file & 0x3fffff,
                    (function - mapping.begin + mapping.offset) & 0xff'ffff'ffff};
  const auto same = [&](NameKey other) {
    return std::bit_cast<std::uint64_t>(other) == std::bit_cast<std::uint64_t>(key);
  };
  const auto identity = judge(find_or_add(mapping.file + key.low / 32, same, [&] { return key; }));
  known_functions.set(function, identity, generation);
  return identity;
}

Identity identify_scope(const char* name) {
  return judge(name_text(NameKind::scope, name != nullptr ? name : "", most_scope_bytes));
}

} // namespace ergon::probe
