AC_PREREQ([2.69])
AC_INIT([upsweep], [0.1.0])
AC_CONFIG_SRCDIR([include/upsweep.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
: "${AR_FLAGS=cr}"
AC_SUBST([ARFLAGS], [$AR_FLAGS])
AM_PROG_AR
LT_INIT

AC_CHECK_HEADER([ffi.h], [], [AC_MSG_ERROR([libffi's headers are missing (on Debian and Ubuntu: libffi-dev)])])
AC_SEARCH_LIBS([ffi_call], [ffi], [], [AC_MSG_ERROR([libffi is missing])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([sqrt], [m])

# The rest serves only the tests.
AC_ARG_VAR([CUDA_HOME], [a folder with NVIDIA's headers, NVRTC and nvJitLink, for the tests])
: "${CUDA_HOME:=/usr/local/cuda}"

AC_SUBST([SANITIZE], ["-fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_MSG_CHECKING([for C++20 with sanitizers, which the GPU emulator needs])
AC_LANG_PUSH([C++])
user_CXXFLAGS=$CXXFLAGS
CXXFLAGS="$CXXFLAGS -std=c++20 $SANITIZE"
AC_LINK_IFELSE([AC_LANG_PROGRAM([], [[return __builtin_bit_cast(short, (_Float16)0);]])], [have_cxx=yes], [have_cxx=no])
CXXFLAGS=$user_CXXFLAGS
AC_LANG_POP([C++])
AC_MSG_RESULT([$have_cxx])
AM_CONDITIONAL([HAVE_CXX], [test "$have_cxx" = yes])

AC_CONFIG_FILES([Makefile pkgconfig/upsweep.pc])
AC_OUTPUT
