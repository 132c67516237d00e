dnl Checks that collect what is missing, so that one run of configure names every package to install.

dnl _HEAPPROF_MODULE(GROUP, MODULE, IF-MISSING): adds a pkg-config module to GROUP_CFLAGS and GROUP_LIBS.
AC_DEFUN([_HEAPPROF_MODULE], [
    AC_MSG_CHECKING([for $2])
    AS_IF([$PKG_CONFIG --exists '$2'], [
        AC_MSG_RESULT([yes])
        $1_CFLAGS="$$1_CFLAGS $($PKG_CONFIG --cflags '$2')"
        $1_LIBS="$$1_LIBS $($PKG_CONFIG --libs '$2')"
    ], [
        AC_MSG_RESULT([no])
        $3
    ])
    AC_SUBST([$1_CFLAGS])
    AC_SUBST([$1_LIBS])
])

dnl _HEAPPROF_MISSING(NAME, DEBIAN-PACKAGE)
AC_DEFUN([_HEAPPROF_MISSING], [
    missing_names="${missing_names:+$missing_names, }$1"
    missing_packages="$missing_packages $2"
])

dnl HEAPPROF_NEED_MODULE(GROUP, MODULE, DEBIAN-PACKAGE)
AC_DEFUN([HEAPPROF_NEED_MODULE], [_HEAPPROF_MODULE([$1], [$2], [_HEAPPROF_MISSING([$2], [$3])])])

dnl HEAPPROF_NEED_LIBRARY(GROUP, LIBRARY, FUNCTION, DEBIAN-PACKAGE): for a library with no pkg-config file.
AC_DEFUN([HEAPPROF_NEED_LIBRARY],
    [AC_CHECK_LIB([$2], [$3], [$1_LIBS="$$1_LIBS -l$2"], [_HEAPPROF_MISSING([lib$2], [$4])])])

dnl HEAPPROF_NEED_PROGRAM(VARIABLE, PROGRAM, DEBIAN-PACKAGE)
AC_DEFUN([HEAPPROF_NEED_PROGRAM], [
    AC_PATH_PROG([$1], [$2])
    AS_IF([test -z "$$1"], [_HEAPPROF_MISSING([$2], [$3])])
])

dnl HEAPPROF_NEED_GENERATOR(VARIABLE, PROGRAM, OUTPUT, DEBIAN-PACKAGE): a release tarball has OUTPUT, and needs none.
AC_DEFUN([HEAPPROF_NEED_GENERATOR], [
    AC_PATH_PROG([$1], [$2], [$2])
    AS_IF([test "$$1" = $2 && test ! -f "$srcdir/$3"], [_HEAPPROF_MISSING([$2], [$4])])
])

dnl HEAPPROF_TESTS_NEED_MODULE(GROUP, MODULE, DEBIAN-PACKAGE): its absence stops only `make check`.
AC_DEFUN([HEAPPROF_TESTS_NEED_MODULE],
    [_HEAPPROF_MODULE([$1], [$2], [MISSING_TEST_PACKAGES="$MISSING_TEST_PACKAGES $3"])])

dnl HEAPPROF_TESTS_NEED_PROGRAM(VARIABLE, PROGRAM, DEBIAN-PACKAGE)
AC_DEFUN([HEAPPROF_TESTS_NEED_PROGRAM], [
    AC_PATH_PROG([$1], [$2])
    AS_IF([test -z "$$1"], [MISSING_TEST_PACKAGES="$MISSING_TEST_PACKAGES $3"])
])

AC_DEFUN([HEAPPROF_STOP_IF_MISSING], [
    AC_SUBST([MISSING_TEST_PACKAGES])
    AS_IF([test -n "$missing_packages"], [AC_MSG_ERROR([missing: $missing_names
On Debian or Ubuntu, run ./quickstart build, or:
    apt-get install$missing_packages$MISSING_TEST_PACKAGES])])
])

dnl Sets RECORDER_ZSTD_LIBS. A private, static zstd adds no library to the profiled program and cannot clash
dnl with the program's own, but not every system builds its libzstd.a so that it links into a shared object.
AC_DEFUN([HEAPPROF_RECORDER_ZSTD], [
    AC_MSG_CHECKING([whether the static libzstd links into a shared object])
    zstd_folders=$($PKG_CONFIG --libs-only-L libzstd)
    saved_CFLAGS=$CFLAGS saved_LDFLAGS=$LDFLAGS saved_LIBS=$LIBS
    RECORDER_ZSTD_LIBS="$zstd_folders -l:libzstd.a -Wl,--exclude-libs,libzstd.a"
    CFLAGS="$CFLAGS -fPIC $($PKG_CONFIG --cflags libzstd)"
    LDFLAGS="$LDFLAGS -shared -Wl,-z,text -Wl,-z,defs"
    LIBS="$RECORDER_ZSTD_LIBS -pthread"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <zstd.h>]], [[return (int)ZSTD_compress(0, 0, 0, 0, 1);]])],
        [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         RECORDER_ZSTD_LIBS="$zstd_folders -lzstd"])
    CFLAGS=$saved_CFLAGS LDFLAGS=$saved_LDFLAGS LIBS=$saved_LIBS
    AC_SUBST([RECORDER_ZSTD_LIBS])
])
