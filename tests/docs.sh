#!/bin/sh
# Every C block of the manual that is a whole program builds, and runs on the CPU.
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"
libraries=$PWD/.libs
export CUDA_VISIBLE_DEVICES=

runs() {
  cd "$work" &&
    $CC -std=gnu11 -Wall -Wextra -Werror -I"$srcdir/include" -o example "$1" \
      -L"$libraries" -Wl,-rpath,"$libraries" -lupsweep -lm &&
    on_host ./example
}

find "$srcdir" "$srcdir/docs" -maxdepth 1 -name '*.md' -exec awk -v work="$work" '
  /^```/ { page = FILENAME; sub(/.*\//, "", page); block = $0 == "```c" ? work "/" page ":" FNR ".c" : ""; next }
  block { print >block }' {} +
for block in "$work"/*.c; do
  ! grep -q 'int main' "$block" || check "the program at $(basename "$block" .c)" runs "$block"
done
check 'the manual has programs' test "$tests" -gt 0
finish
