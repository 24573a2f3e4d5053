#pragma once

#include <ergon/bus/error.hpp>
#include <ergon/formulas/custom/row_formula.hpp>

// A plugin is a shared library with one function, which adds to the Extensions that it is given:
//
//     ERGON_PLUGIN(extensions) {
//       extensions.formulas.push_back(ergon::row_formula(...));
//     }
//
// 1. Ergon reads the plugin's interface version from the file, without running any of it.
// 2. It loads the library, which then stays loaded, and compares the sizes of the shared types.
// 3. It calls the function, which may throw to refuse.
// 4. Each monitor makes its own formulas, sensors and reporters from what the function added.

/// Goes up whenever a type that plugins see changes.
#define ERGON_PLUGIN_INTERFACE "1"
#define ERGON_PLUGIN_MARKER "ergon plugin interface "

namespace ergon {

/// Differs where a plugin was compiled with another layout of the standard library's types.
inline constexpr std::size_t plugin_layout =
    ((sizeof(Frame) * 1009 + sizeof(Column)) * 1009 + sizeof(Summary)) * 1009 + sizeof(Extensions);

} // namespace ergon

#define ERGON_PLUGIN_EXPORT extern "C" __attribute__((visibility("default")))

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name.
#define ERGON_PLUGIN(extensions)                                                                   \
  ERGON_PLUGIN_EXPORT const char ergon_plugin_marker[] =                                           \
      ERGON_PLUGIN_MARKER ERGON_PLUGIN_INTERFACE;                                                  \
  ERGON_PLUGIN_EXPORT const std::size_t ergon_plugin_layout = ergon::plugin_layout;                \
  ERGON_PLUGIN_EXPORT void ergon_plugin_register(ergon::Extensions& extensions)
// NOLINTEND(bugprone-macro-parentheses)
