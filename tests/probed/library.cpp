// Built twice, so that two files have different functions at the same offset.

extern "C" [[gnu::noinline]] int NAME(int number) {
  return number + 1;
}

extern "C" int plugin(int number) {
  return NAME(number);
}
