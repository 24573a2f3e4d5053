// A plugin of another version, none of whose code may run.

#include <cstdlib>

extern "C" const char ergon_plugin_marker[] = "ergon plugin interface 0";

__attribute__((constructor)) static void on_load() {
  std::abort();
}
