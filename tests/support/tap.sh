# shellcheck shell=sh
# TAP for the tests that are scripts. They start at the top of the build tree, and $work is a folder to use.
set -u
srcdir=$(realpath "${srcdir:?make check sets it}")
work=$(mktemp -d "$PWD/tests/work-XXXXXX") || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM
tests=0

# Usage: check NAME COMMAND...
check() {
  tests=$((tests + 1))
  name=$1
  shift
  if ("$@") >"$work/output" 2>&1; then
    echo "ok $tests - $name"
  else
    echo "not ok $tests - $name"
    sed 's/^/# /' "$work/output"
  fi
}

# Usage: needs PROGRAM...
needs() {
  for program; do
    command -v "$program" >/dev/null || skip_all "there is no $program"
  done
}

skip_all() {
  echo "1..0 # SKIP $1"
  exit
}

finish() { echo "1..$tests"; }

on_host() { "$srcdir/tests/run-tier" host "$@"; }

# Usage: compile_core COMPILER [FLAG...]
# Builds the library's objects under $work/core with no Autotools, as the bindings do.
compile_core() (
  mkdir -p "$work/core" && "$srcdir/scripts/embed" "$srcdir/ops" >"$work/core/embedded.c" && cd "$srcdir" || exit
  for file in $(find lib -name '*.c' ! -name embedded.c) "$work/core/embedded.c"; do
    compile_core_file "$file" "$@" || exit
  done
)

# Usage: compile_core_file FILE COMPILER [FLAG...]
compile_core_file() (
  file=$1
  shift
  cd "$srcdir" && "$@" -std=c11 -D_GNU_SOURCE -fPIC -pthread -fvisibility=hidden -Iinclude -Ilib -Iops \
    -c "$file" -o "$work/core/$(echo "$file" | tr / _).o"
)
