#!/bin/sh
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"

check 'the discounted returns are right on the CPU' on_host examples/returns host
check 'and on the GPU, if there is one' on_host examples/returns
finish
