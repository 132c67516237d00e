#!/usr/bin/env bats
# The targets, built for aarch64 and run under qemu-user.

load ../e2e/harness
load ../e2e/exactness

export LIBRARY=$BUILD_DIR/aarch64/libheapprof.so QEMU=qemu-aarch64

# passes TARGET [FLAG...]
passes() {
    export COMPILER=aarch64-linux-gnu-gcc
    [[ $1 != *.cpp ]] || COMPILER=aarch64-linux-gnu-g++
    assert_unharmed_and_exact "targets/$1" "${@:2}"
}
