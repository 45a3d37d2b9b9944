#!/bin/sh
# shellcheck source=tests/support/tap.sh
. "${srcdir:?}/tests/support/tap.sh"

check 'the demo gets the right result, on the GPU if there is one' on_host examples/demo
finish
