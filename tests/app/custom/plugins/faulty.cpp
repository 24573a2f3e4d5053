// A plugin with the fault that the variable FAULT names.

#include <ergon/formulas/custom/plugin.hpp>

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace {

struct OwnException : std::runtime_error {
  using std::runtime_error::runtime_error;
};

} // namespace

ERGON_PLUGIN(extensions) {
  const char* variable = std::getenv("FAULT");
  const std::string fault = variable != nullptr ? variable : "";
  if (fault == "refuses")
    throw OwnException{"no licence file"};
  extensions.formulas.push_back(
      ergon::row_formula({.name = "faulty", .outputs = {{"faulty"}}},
                         [fault](const ergon::RowView& /*row*/) -> double {
                           if (fault == "throws")
                             throw OwnException{"out of range"};
                           if (fault == "is fatal")
                             throw ergon::FatalError{"the device is gone"};
                           std::fputs("hanging\n", stderr);
                           for (;;)
                             ::pause();
                         }));
}
