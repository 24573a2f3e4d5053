#pragma once

#include <string>

namespace ergon {

/// A library loaded on first need, so that runs without it pay neither its memory nor its start-up.
/// It stays loaded, because libraries such as TLS ones and GPU drivers leave exit handlers behind.
class SharedLibrary {
public:
  /// Throws an Error with the loader's reason if the library does not load.
  explicit SharedLibrary(std::string name);

  /// Returns a function, or null if this version of the library lacks it.
  template <class Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol, false));
  }

  /// Like `find`, but throws an Error in place of returning null.
  template <class Function>
  [[nodiscard]] Function* require(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol, true));
  }

private:
  [[nodiscard]] void* address_of(const char* symbol, bool required) const;

  std::string name_;
  void* handle_;
};

} // namespace ergon
