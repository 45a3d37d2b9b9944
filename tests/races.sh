#!/bin/sh
# tests/threads.c under ThreadSanitizer.
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"
compiler="$CC -g -O1 -w -fsanitize=thread"
export UPSWEEP_TEST_SMALL=1

# ThreadSanitizer fails where addresses are very random.
echo 'int main(void) { return 0; }' >"$work/empty.c"
{ $compiler -o "$work/empty" "$work/empty.c" && setarch -R "$work/empty"; } 2>/dev/null ||
  skip_all 'ThreadSanitizer does not work here'

# shellcheck disable=SC2086
build() {
  compile_core $compiler &&
    $compiler -std=c11 -D_GNU_SOURCE -pthread -I"$srcdir/include" -I"$srcdir/lib" -I"$srcdir/ops" -o "$work/threads" \
      "$srcdir/tests/threads.c" "$srcdir"/tests/support/*.c "$work"/core/*.o $LIBS
}

check 'the library builds with ThreadSanitizer' build
check 'no race on the CPU' setarch -R "$srcdir/tests/run-tier" host "$work/threads"
if [ -e tests/emulator/libcuda.so.1 ]; then
  ln -s "$PWD/tests/emulator" "$work/emulator"
  check 'no race around the emulated GPU' setarch -R "$srcdir/tests/run-tier" emulator "$work/threads"
fi
finish
