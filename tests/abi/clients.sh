#!/bin/sh
# Clients build against a staged installation with what pkg-config says, and run.
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"

needs pkg-config
stage=$work/stage
check 'make install' env MAKEFLAGS= "$MAKE" install DESTDIR="$stage"
PKG_CONFIG_LIBDIR=$(dirname "$(find "$stage" -name upsweep.pc)")
LD_LIBRARY_PATH=$(dirname "$PKG_CONFIG_LIBDIR")
export PKG_CONFIG_LIBDIR LD_LIBRARY_PATH PKG_CONFIG_SYSROOT_DIR="$stage"
export PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 PKG_CONFIG_ALLOW_SYSTEM_LIBS=1

# Usage: client_runs shared|static COMPILER [FLAG...]
# shellcheck disable=SC2046
client_runs() {
  linking=$1
  shift
  "$@" -Wall -Wextra -pedantic -Werror -o "$work/client" "$srcdir/tests/abi/client.c" \
    $(pkg-config $([ "$linking" = shared ] || echo --static) --cflags --libs upsweep) || return
  readelf --dynamic "$work/client" | grep -q 'libupsweep\.so\.0' && linked=shared || linked=static
  [ "$linked" = "$linking" ] && version=$(on_host "$work/client") &&
    [ "$version" = "$(pkg-config --modversion upsweep)" ]
}

# Usage: runs_with_header SED_SCRIPT [FLAG...]
# shellcheck disable=SC2086
runs_with_header() {
  sed -E "$1" "$srcdir/include/upsweep.h" >"$work/upsweep.h"
  shift
  ! cmp -s "$srcdir/include/upsweep.h" "$work/upsweep.h" && client_runs shared $CC -std=c99 -I"$work" "$@"
}

# shellcheck disable=SC2086
check_languages() {
  check "a C99 client, $1" client_runs "$1" $CC -std=c99
  check "a C++11 client, $1" client_runs "$1" $CXX -std=c++11 -x c++
}

check_languages shared
check 'a client from an older header, whose structs are shorter' runs_with_header \
  '/^  [a-z].*[ *](toolkit_path|extra_code_count|host_advance|flags|kind|is_output|scratch_size);/d'
check 'a client from a newer header, whose structs are longer' runs_with_header \
  's/^} ups_(.*_options|.*_desc|slot);/uint64_t added; &/' -DNEWER
if [ -e "$LD_LIBRARY_PATH/libupsweep.a" ]; then
  rm -f "$LD_LIBRARY_PATH"/libupsweep.so*
  check_languages static
fi
finish
