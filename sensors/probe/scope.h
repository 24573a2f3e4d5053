#ifndef ERGON_SCOPE_H
#define ERGON_SCOPE_H

/* Named scopes for `ergon record --calls`, in C and C++. There is nothing to link, and no compiler
 * flag is needed. Each mark calls a hook that the C library defines as an empty function, and that
 * Ergon's probe replaces while it records. */

#ifdef __cplusplus
extern "C" {
#endif

void ergon_enter_hook(void* name, void* mark) __asm__("__cyg_profile_func_enter");
void ergon_exit_hook(void* name, void* mark) __asm__("__cyg_profile_func_exit");

/* Stands where the compiler passes a return address. */
#define ERGON_SCOPE_MARK 1
#define ERGON_UNSEEN __inline__ __attribute__((always_inline, no_instrument_function))

/* NOLINTBEGIN(performance-no-int-to-ptr, modernize-use-nullptr) */

/* Opens a scope on this thread. The name is copied, up to 1,000 bytes of it. */
static ERGON_UNSEEN void ergon_scope_begin(const char* name) {
  ergon_enter_hook((void*)(__UINTPTR_TYPE__)name, (void*)ERGON_SCOPE_MARK);
}

/* Closes this thread's innermost scope. */
static ERGON_UNSEEN void ergon_scope_end(void) {
  ergon_exit_hook((void*)ERGON_SCOPE_MARK, (void*)ERGON_SCOPE_MARK);
}

/* NOLINTEND(performance-no-int-to-ptr, modernize-use-nullptr) */

static ERGON_UNSEEN void ergon_scope_leave(const char* guard) {
  (void)guard;
  ergon_scope_end();
}

#ifdef __cplusplus
}
#endif

#define ERGON_JOIN_NOW(first, second) first##second
#define ERGON_JOIN(first, second) ERGON_JOIN_NOW(first, second)

/* A scope from here to the end of the enclosing block, however that is left. */
#define ERGON_SCOPE(name)                                                                          \
  const char ERGON_JOIN(ergon_scope_, __COUNTER__)                                                 \
      __attribute__((cleanup(ergon_scope_leave), unused)) = (ergon_scope_begin(name), '\0')

#endif
