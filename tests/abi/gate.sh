#!/bin/sh
# The library has the recorded ABI, and the comparison that says so notices changes.
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"

needs abidw abidiff
[ "$(getconf LONG_BIT)" = 64 ] || skip_all 'the record is for 64-bit machines'
! $CC -dM -E - </dev/null | grep -q __clang__ || skip_all "abidw takes a private type for public in clang's DWARF 5"
readelf --sections .libs/libupsweep.so.0 | grep -q debug_info || skip_all 'the library was built without -g'

# Usage: compare_edited SED_SCRIPT
# Edits the header and the version script, and rebuilds the one file that reads the plans' descriptions.
# shellcheck disable=SC2086
compare_edited() {
  mkdir -p "$work/include"
  sed "$1" "$srcdir/include/upsweep.h" >"$work/include/upsweep.h"
  sed "$1" "$srcdir/lib/upsweep.sym" >"$work/upsweep.sym"
  compile_core_file lib/plan/algorithms.c $CC -g -w -I"$work/include" &&
    $CC -shared -pthread -Wl,-soname,libupsweep.so.0,--version-script="$work/upsweep.sym" -o "$work/edited.so" \
      "$work"/core/*.o $LIBS &&
    "$srcdir/scripts/abi" compare "$work/edited.so" "$work/include/upsweep.h"
}

# Usage: notices WORDS SED_SCRIPT
notices() { ! compare_edited "$2" >"$work/report" && cat "$work/report" && grep -q "$1" "$work/report"; }

check 'the library has the recorded ABI' "$srcdir/scripts/abi" compare .libs/libupsweep.so.0
check 'the record has no absolute path' test -z "$(grep "='/" "$srcdir/tests/abi/libupsweep.abi")"
# shellcheck disable=SC2086
compile_core $CC -g -I"$srcdir/include"
check 'another build has it too' compare_edited ''
check 'swapped fields are noticed' notices 'offset changed' 's/\*heads;/*keys;/; t; /ups_scan_desc {/,/}/ s/\*keys;/*heads;/'
check "a field's new type is noticed" notices 'uint64_t flags' 's/uint64_t flags;/uint32_t flags;/'
check 'an appended field is noticed' notices 'uint64_t added' 's/^} ups_reduce_desc;/uint64_t added; &/'
check 'a removed function is noticed' notices 'Removed function' '/^  ups_iter_advance;/d'
check 'a renamed version node is noticed' notices '@@UPSWEEP_0.1' 's/^UPSWEEP_0.1/UPSWEEP_9/'
check "a constant's new value is noticed" notices 'UPS_MAX = 60' 's/UPS_MAX = 6/&0/'
finish
