#!/bin/sh
# The demo checks its own result, on the GPU if there is one.
echo 1..1
"${srcdir:?}/tests/run-tier" host examples/demo >&2 || printf 'not '
echo 'ok - examples/demo'
