AC_PREREQ([2.69])
AC_INIT([opo], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([.aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])

PKG_CHECK_MODULES([DEPS],
    [ncursesw openblas lapacke libpng freetype2 fontconfig jansson libarchive libxxhash zlib])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
    [AC_MSG_WARN([cmocka is missing: opo will build, its tests will not])])
AC_SEARCH_LIBS([glp_create_prob], [glpk], [], [AC_MSG_ERROR([GLPK is missing])])
AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing])])
AC_SEARCH_LIBS([sqrt], [m])

dnl The libraries' headers are not ours to warn about, and we choose the feature macros.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g; s/ -D_[[A-Z]]*_SOURCE[[=0-9]]*//g'`

AC_ARG_ENABLE([werror],
    [AS_HELP_STRING([--enable-werror], [treat warnings in the source as errors])])
AS_IF([test "x$enable_werror" = xyes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
