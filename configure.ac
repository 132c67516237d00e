AC_PREREQ([2.69])
AC_INIT([heapprof], [0.1.0])
AC_CONFIG_SRCDIR([analyzer/error.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB

PKG_CHECK_MODULES([ANALYZER], [glib-2.0 jansson libdw libelf libzstd libxxhash])
PKG_CHECK_MODULES([CMOCKA], [cmocka])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
