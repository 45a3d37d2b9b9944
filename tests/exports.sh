#!/bin/sh
# The header, the version script and the shared library name the same functions.
declared=$(sed -n 's/^UPS_API [^(]*\(ups_[a-z0-9_]*\)(.*/\1/p' "${srcdir:?}/include/upsweep.h" | sort)
listed=$(sed -n 's/^ *\(ups_[a-z0-9_]*\);$/\1/p' "$srcdir/lib/upsweep.sym" | sort)
exported=$(nm -D --defined-only .libs/libupsweep.so.0 | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)

matches_header() {
  if [ -n "$1" ] && [ "$1" = "$declared" ]; then
    echo "ok - $2"
  else
    echo "not ok - $2"
    printf '%s\n' "$1" "$declared" | sort | uniq -u | sed 's/^/# on one side only: /'
  fi
}

echo 1..2
matches_header "$listed" 'the version script lists the functions of the header'
matches_header "$exported" 'the library exports those and nothing else'
