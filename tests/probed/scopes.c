/* Scopes from C, in a program that is not instrumented. */

#include <ergon/scope.h>
#include <stdio.h>

static int step(int number) {
  ERGON_SCOPE("step");
  if (number % 2 == 0)
    return 0;
  ERGON_SCOPE("odd");
  return 1;
}

int main(void) {
  char name[16];
  int odd = 0;
  for (int round = 0; round < 2; ++round) {
    snprintf(name, sizeof name, "round %d", round);
    ergon_scope_begin(name);
    for (int number = 0; number < 4; ++number)
      odd += step(number);
    ergon_scope_end();
  }
  printf("%d\n", odd);
  return 0;
}
