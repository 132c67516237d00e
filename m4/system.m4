dnl Refuses a system that the recorder cannot run on, before the compiler does so less plainly.

dnl _HEAPPROF_REQUIRE(WHAT, PREPROCESSOR-CONDITION, REFUSAL)
AC_DEFUN([_HEAPPROF_REQUIRE], [
    AC_MSG_CHECKING([for $1])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#include <limits.h>
#if !($2)
#error unsupported
#endif
    ]])], [AC_MSG_RESULT([yes])], [
        AC_MSG_RESULT([no])
        AC_MSG_ERROR([$3])
    ])
])

dnl The recorder finds unwind tables with _dl_find_object, which came with glibc 2.35.
AC_DEFUN([HEAPPROF_SUPPORTED_SYSTEM], [
    _HEAPPROF_REQUIRE([Linux with glibc], [defined __linux__ && defined __GLIBC__ && !defined __UCLIBC__],
        [heapprof needs Linux with glibc; it does not work with musl or any other C library])
    _HEAPPROF_REQUIRE([glibc 2.35 or later], [__GLIBC__ * 1000 + __GLIBC_MINOR__ >= 2035],
        [heapprof needs glibc 2.35 or later, as in Debian 12 and Ubuntu 22.04; 'ldd --version' shows yours])
    _HEAPPROF_REQUIRE([x86-64 or aarch64], [defined __LP64__ && (defined __x86_64__ || defined __AARCH64EL__)],
        [heapprof works only on 64-bit x86 and on little-endian 64-bit Arm])
])
