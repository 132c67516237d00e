AC_PREREQ([2.69])
AC_INIT([heapprof], [0.1.0])
AC_CONFIG_SRCDIR([analyzer/base/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability -Wno-override])
AM_SILENT_RULES([yes])
AC_PROG_CC
AC_PROG_CXX
AM_PROG_AS
: "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
HEAPPROF_SUPPORTED_SYSTEM
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing (Debian package: pkg-config)])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR_CFLAGS=-Werror])
AC_SUBST([WERROR_CFLAGS])

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers], [build all but the recorder with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [SANITIZER_FLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer'])
AC_SUBST([SANITIZER_FLAGS])

HEAPPROF_NEED_MODULE([ANALYZER], [glib-2.0 >= 2.68], [libglib2.0-dev])
# The compiler then warns of any newer function.
ANALYZER_CFLAGS="$ANALYZER_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68"
HEAPPROF_NEED_MODULE([ANALYZER], [jansson], [libjansson-dev])
HEAPPROF_NEED_MODULE([ANALYZER], [libdw], [libdw-dev])
HEAPPROF_NEED_MODULE([ANALYZER], [libelf], [libelf-dev])
HEAPPROF_NEED_MODULE([ANALYZER], [libzstd], [libzstd-dev])
HEAPPROF_NEED_MODULE([ANALYZER], [libxxhash], [libxxhash-dev])
HEAPPROF_NEED_MODULE([ANALYZER], [zlib], [zlib1g-dev])
HEAPPROF_NEED_MODULE([ANALYZER], [libprotobuf-c], [libprotobuf-c-dev])
HEAPPROF_NEED_PROGRAM([PROTOC_C], [protoc-c], [protobuf-c-compiler])
HEAPPROF_NEED_LIBRARY([ANALYZER], [iberty], [cplus_demangle], [libiberty-dev])
ANALYZER_LIBS="$ANALYZER_LIBS -lm"
HEAPPROF_NEED_MODULE([CURSES], [ncursesw], [libncurses-dev])
HEAPPROF_NEED_MODULE([HTTP], [libmicrohttpd >= 0.9.73], [libmicrohttpd-dev])

# `record --pid` works with a thread's registers, and knows only those of x86-64.
AC_CHECK_DECL([__x86_64__], [can_attach=yes], [can_attach=no])
AM_CONDITIONAL([CAN_ATTACH], [test "$can_attach" = yes])
# libunwind also defines _Unwind_*, and pthread_exit crashes if those serve a part of its unwinding. So libgcc_s,
# whose own they are, must be loaded first.
AS_IF([test "$can_attach" = yes], [
    REMOTE_UNWIND_LIBS='-Wl,--push-state,--no-as-needed,-lgcc_s,--pop-state'
    HEAPPROF_NEED_MODULE([REMOTE_UNWIND], [libunwind-generic], [libunwind-dev])
])

HEAPPROF_NEED_GENERATOR([ESBUILD], [esbuild], [viewer/html/bundle.js], [esbuild])

HEAPPROF_TESTS_NEED_MODULE([CMOCKA], [cmocka], [libcmocka-dev])
# cmocka 2 deprecates assert_in_range, and cmocka 1 lacks what replaces it.
CMOCKA_CFLAGS="$CMOCKA_CFLAGS -DCMOCKA_DISABLE_DEPRECATION_WARNINGS"
HEAPPROF_TESTS_NEED_MODULE([UNWIND], [libunwind], [libunwind-dev])
HEAPPROF_TESTS_NEED_PROGRAM([BATS], [bats], [bats])
HEAPPROF_TESTS_NEED_PROGRAM([TMUX_PROGRAM], [tmux], [tmux])
HEAPPROF_TESTS_NEED_PROGRAM([JQ], [jq], [jq])
HEAPPROF_TESTS_NEED_PROGRAM([NODE], [node], [nodejs])

HEAPPROF_STOP_IF_MISSING
HEAPPROF_RECORDER_ZSTD

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$MISSING_TEST_PACKAGES"],
    [AC_MSG_WARN([to run the tests, first: apt-get install$MISSING_TEST_PACKAGES])])
