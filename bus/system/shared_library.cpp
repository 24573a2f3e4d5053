#include <ergon/bus/system/shared_library.hpp>

#include <ergon/bus/error.hpp>

#include <dlfcn.h>

namespace ergon {

SharedLibrary::SharedLibrary(std::string name)
    : name_{std::move(name)}, handle_{::dlopen(name_.c_str(), RTLD_LAZY | RTLD_LOCAL)} {
  if (handle_ == nullptr)
    throw Error{::dlerror()};
}

void* SharedLibrary::address_of(const char* symbol, bool required) const {
  void* address = ::dlsym(handle_, symbol);
  if (address == nullptr && required)
    throw Error{name_ + " has no function " + symbol + "; install a newer version"};
  return address;
}

} // namespace ergon
