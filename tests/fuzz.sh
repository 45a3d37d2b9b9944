#!/bin/sh
# A short, seeded run of each libFuzzer target. UPSWEEP_FUZZ_RUNS makes it longer.
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"
sanitizers='-g1 -fsanitize=address,undefined -fno-sanitize-recover=all'

needs clang
echo | clang -x c -c - -o "$work/empty.o"
clang -fsanitize=fuzzer -Wl,--unresolved-symbols=ignore-all "$work/empty.o" -o "$work/empty" 2>/dev/null ||
  skip_all 'clang has no libFuzzer'

# An input that fails is left in the build tree, as tests/TARGET-crash-HASH.
# shellcheck disable=SC2086
survives() {
  clang -std=c11 -D_GNU_SOURCE $sanitizers -fsanitize=fuzzer -I"$srcdir/include" -I"$srcdir/lib" -I"$srcdir/ops" \
    -o "$work/$1" "$srcdir/tests/fuzz/$1.c" "$work"/core/*.o $LIBS &&
    on_host "$work/$1" -seed="${UPSWEEP_TEST_SEED:-1}" -runs="${UPSWEEP_FUZZ_RUNS:-10000}" -timeout=120 \
      -verbosity=0 -artifact_prefix="tests/$1-" "$work/$1-seeds"
}

mkdir "$work/blob-seeds" "$work/source-seeds"
cp "$srcdir"/tests/fixtures/*.plan "$work/blob-seeds"
for operator in "$srcdir"/ops/stock/*; do
  { printf '\10' && cat "$operator" && echo 'long f(long a, long b) { return a + b; }'; } \
    >"$work/source-seeds/${operator##*/}"
done

# shellcheck disable=SC2086
check 'the library builds with clang' compile_core clang $sanitizers -fsanitize=fuzzer-no-link
for target in "$srcdir"/tests/fuzz/*.c; do
  target=$(basename "$target" .c)
  check "fuzzing $target" survives "$target"
done
finish
