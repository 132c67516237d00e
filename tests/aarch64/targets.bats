#!/usr/bin/env bats
# The targets, built for aarch64 and run under qemu-user. It cannot map a page twice with mremap, so the recorder
# falls back to plain writes, and the targets that die suddenly or lose the right to open the log are left out.
# So are those that call exec, set limits or filter system calls, which the emulator does not pass on.

load ../e2e/harness
load ../e2e/exactness

export LIBRARY=$BUILD_DIR/aarch64/libheapprof.so QEMU=qemu-aarch64

# passes TARGET [FLAG...]
passes() {
    export COMPILER=aarch64-linux-gnu-gcc
    [[ $1 != *.cpp ]] || COMPILER=aarch64-linux-gnu-g++
    assert_unharmed_and_exact "targets/$1" "${@:2}"
}

@test "unharmed and exact: cancel pending" {
    passes cancel_pending.c
}

@test "unharmed and exact: coroutines longjmp" {
    passes coroutines_longjmp.c
}

@test "unharmed and exact: cxx plugin" {
    passes cxx_plugin.cpp
}

@test "unharmed and exact: dup2 everywhere" {
    passes dup2_everywhere.c
}

@test "unharmed and exact: edge cases" {
    passes edge_cases.c
}

@test "unharmed and exact: entry points" {
    passes entry_points.c
}

@test "unharmed and exact: exceptions" {
    passes exceptions.cpp
}

@test "unharmed and exact: fork while allocating" {
    passes fork_while_allocating.c
}

@test "unharmed and exact: main leaves first" {
    passes main_leaves_first.c
}

@test "unharmed and exact: odd frames" {
    passes odd_frames.c
}

@test "unharmed and exact: own operator new" {
    passes own_operator_new.cpp
}

@test "unharmed and exact: phdr callback" {
    passes phdr_callback.c
}

@test "unharmed and exact: plugin swap" {
    passes plugin_swap.c
}

@test "unharmed and exact: producer consumer" {
    passes producer_consumer.c
}

@test "unharmed and exact: same leaf" {
    passes same_leaf.c
}

@test "unharmed and exact: timer altstack" {
    passes timer_altstack.c
}

@test "unharmed and exact: tiny stacks" {
    passes tiny_stacks.c
}

@test "syscall() jumps on, and records mappings" {
    export COMPILER=aarch64-linux-gnu-gcc
    program=$(compile calls/raw_calls.c)
    assert_equal "$(outcome "$LIBRARY" "$program")" "$(outcome '' "$program")"
    rm -rf "$LOGS"
    outcome "$LIBRARY" "$(compile calls/failures.c)"
    assert_equal "$(report_query "any(.failed_calls[]; .line == $(line_of calls/failures.c SYS_mmap))")" true
}

@test "return addresses with pointer authentication are followed" {
    passes same_leaf.c -mbranch-protection=standard
}

@test "frame pointers are not needed" {
    passes odd_frames.c -fomit-frame-pointer
}
