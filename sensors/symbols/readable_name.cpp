#include <ergon/sensors/symbols/readable_name.hpp>

#include <stdexcept>

// Without this, the header declares basename in a way that conflicts with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace ergon {

namespace {

/// A mangled name can refer to its own parts, so a short one can stand for terabytes. These
/// demanglers keep their state on the stack, and an exception is the only way to stop them.
void append_demangled(const char* piece, std::size_t size, void* text) {
  constexpr std::size_t longest_name = 16 << 10;
  if (static_cast<std::string*>(text)->append(piece, size).size() > longest_name)
    throw std::length_error{"a demangled name is too long"};
}

std::string demangled(const std::string& name) {
  std::string plain;
  // Rust's older names are also valid ones of C++, so it comes first.
  for (const auto demangle : {rust_demangle_callback, cplus_demangle_v3_callback}) {
    plain.clear();
    try {
      if (demangle(name.c_str(), DMGL_PARAMS | DMGL_ANSI, append_demangled, &plain) != 0 &&
          !plain.empty())
        return plain;
    } catch (const std::length_error&) {
      break;
    }
  }
  return name;
}

} // namespace

std::string readable_name(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  for (const auto* suffix : {".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.", ".cold."})
    symbol = symbol.substr(0, symbol.find(suffix, 1));
  for (const std::string_view suffix : {".cold", ".localalias", ".abi0"})
    if (symbol.ends_with(suffix) && symbol != suffix)
      symbol.remove_suffix(suffix.size());
  const std::string name{symbol};
  return name.starts_with("_Z") || name.starts_with("_R") ? demangled(name) : name;
}

} // namespace ergon
