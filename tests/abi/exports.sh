#!/bin/sh
# The header, the version script and the libraries name the same functions.
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"

sed -n 's/^UPS_API [^(]*\(ups_[a-z0-9_]*\)(.*/\1/p' "$srcdir/include/upsweep.h" | sort >"$work/declared"

is_declared() { sort | diff "$work/declared" - && [ -s "$work/declared" ]; }
lists_declared() { sed -n 's/^ *\(ups_[a-z0-9_]*\);$/\1/p' "$1" | is_declared; }
exports_declared() { nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | is_declared; }

# shellcheck disable=SC2086
plain_build_exports_declared() {
  compile_core $CC && $CC -shared -pthread -Wl,-z,defs -o "$work/plain.so" "$work"/core/*.o $LIBS &&
    exports_declared "$work/plain.so"
}

has_only_prefixed_names() {
  nm --extern-only --defined-only "$@" >"$work/names" && ! grep -E '^[0-9a-f]+ . ' "$work/names" | grep -vE ' upsi?_'
}

check 'the version script lists the functions of the header' lists_declared "$srcdir/lib/upsweep.sym"
check 'the library exports those and nothing else' exports_declared .libs/libupsweep.so.0
check 'so does a build with no Autotools' plain_build_exports_declared
check 'static linking brings in only names that start with ups_ or upsi_' has_only_prefixed_names "$work"/core/*.o
finish
