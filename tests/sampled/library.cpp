#include "burn.hpp"

extern "C" [[gnu::noinline]] void SPIN(double ms) {
  burn(ms);
}

extern "C" void enter(double ms) {
  SPIN(ms);
}
