#!/usr/bin/env bats
# Programs that do what breaks profilers. Each must behave as it does alone, and be counted exactly.

load harness
load exactness

@test "every target has a test" {
    for source in "$PROGRAMS"/targets/*; do
        assert_contains "$(<"$BATS_TEST_FILENAME")" "targets/${source##*/}"
    done
}

@test "unharmed and exact: before and after main" {
    needs_mapped_log
    assert_unharmed_and_exact targets/before_and_after_main.c
}

@test "unharmed and exact: cancel pending" {
    assert_unharmed_and_exact targets/cancel_pending.c
}

@test "unharmed and exact: cleared environment" {
    assert_unharmed_and_exact targets/cleared_environment.c
}

@test "unharmed and exact: coroutines longjmp" {
    assert_unharmed_and_exact targets/coroutines_longjmp.c
}

@test "unharmed and exact: daemonize" {
    assert_unharmed_and_exact targets/daemonize.c
}

@test "unharmed and exact: drop privileges" {
    assert_unharmed_and_exact targets/drop_privileges.c
}

@test "unharmed and exact: dup2 everywhere" {
    assert_unharmed_and_exact targets/dup2_everywhere.c
}

@test "unharmed and exact: edge cases" {
    assert_unharmed_and_exact targets/edge_cases.c
}

@test "unharmed and exact: entry points" {
    assert_unharmed_and_exact targets/entry_points.c
}

@test "unharmed and exact: exceptions" {
    assert_unharmed_and_exact targets/exceptions.cpp
}

@test "unharmed and exact: exec chain" {
    assert_unharmed_and_exact targets/exec_chain.c
}

@test "unharmed and exact: fork while allocating" {
    assert_unharmed_and_exact targets/fork_while_allocating.c
}

@test "unharmed and exact: jit frames" {
    assert_unharmed_and_exact targets/jit_frames.c
}

@test "unharmed and exact: killed outright" {
    needs_mapped_log
    assert_unharmed_and_exact targets/killed_outright.c
}

@test "unharmed and exact: low limits" {
    needs_mapped_log
    assert_unharmed_and_exact targets/low_limits.c
}

@test "unharmed and exact: main leaves first" {
    assert_unharmed_and_exact targets/main_leaves_first.c
}

@test "unharmed and exact: no foreign child" {
    assert_unharmed_and_exact targets/no_foreign_child.c
}

@test "unharmed and exact: odd frames" {
    assert_unharmed_and_exact targets/odd_frames.c
}

@test "unharmed and exact: panics" {
    assert_unharmed_and_exact targets/panics.rs
}

@test "unharmed and exact: phdr callback" {
    assert_unharmed_and_exact targets/phdr_callback.c
}

@test "unharmed and exact: plugin origin" {
    assert_unharmed_and_exact targets/plugin_origin.c
}

@test "unharmed and exact: plugin swap" {
    assert_unharmed_and_exact targets/plugin_swap.c
}

@test "unharmed and exact: producer consumer" {
    assert_unharmed_and_exact targets/producer_consumer.c
}

@test "unharmed and exact: same leaf" {
    assert_unharmed_and_exact targets/same_leaf.c
}

@test "unharmed and exact: short threads" {
    assert_unharmed_and_exact targets/short_threads.c
}

@test "unharmed and exact: sigwait all" {
    assert_unharmed_and_exact targets/sigwait_all.c
}

@test "unharmed and exact: single threaded" {
    assert_unharmed_and_exact targets/single_threaded.c
}

@test "a library that was unlinked while it was loaded has lines once it is put back" {
    program=$(compile targets/plugin_unlinked.c)
    cd "$BATS_TEST_TMPDIR"
    cp "${program%/*}/libplugin.so" .
    record "$program"
    cp "${program%/*}/libplugin.so" .
    assert_equal "$(line_figure targets/plugin_unlinked.c '// in the plugin' bytes)" 3000
}

@test "unharmed and exact: spawn family" {
    assert_unharmed_and_exact targets/spawn_family.c
}

@test "unharmed and exact: spawn pidfd" {
    assert_unharmed_and_exact targets/spawn_pidfd.c
}

@test "a program that pidfd_spawn starts, and that leaves no log, is listed" {
    CHILD=$(compile targets/spawn_pidfd.c -static) record "$(compile targets/spawn_pidfd.c)"
    assert_equal "$(report_query '[.unfollowed_children[].pid > 0]')" '[true,true]'
}

@test "stacks go on through a TLS descriptor, and any frame whose address is in rbx" {
    needs_x86_64
    assert_unharmed_and_exact targets/tls_descriptor.c
    (($(line_figure targets/tls_descriptor.c '// first touch' inclusive_bytes) >= 100000))
}

@test "unharmed and exact: sudden endings" {
    needs_mapped_log
    assert_unharmed_and_exact targets/sudden_endings.c
}

@test "unharmed and exact: timer altstack" {
    assert_unharmed_and_exact targets/timer_altstack.c
}

@test "unharmed and exact: tiny stacks" {
    assert_unharmed_and_exact targets/tiny_stacks.c
}

@test "unharmed and exact: seccomp filter" {
    needs_mapped_log
    assert_unharmed_and_exact targets/seccomp_filter.c
}

@test "the strict sandbox ends the log and not the program" {
    run -0 record "$(compile seccomp_strict.c)"
    assert_equal "$output" safe
    assert_equal "$(report_query .complete)" false
    assert_contains "$(report_query .warnings)" seccomp
}

@test "unharmed and exact: exit while allocating" {
    assert_unharmed_and_exact targets/exit_while_allocating.c
}

@test "unharmed and exact: enter jail" {
    assert_unharmed_and_exact targets/enter_jail.c
}

@test "unharmed and exact: raw fork" {
    assert_unharmed_and_exact targets/raw_fork.c
}

@test "unharmed and exact: own operator new" {
    assert_unharmed_and_exact targets/own_operator_new.cpp
}

@test "unharmed and exact: cxx plugin" {
    assert_unharmed_and_exact targets/cxx_plugin.cpp
}

@test "unharmed and exact: bare environment" {
    assert_unharmed_and_exact targets/bare_environment.c
}

@test "unharmed and exact: cancel async" {
    assert_unharmed_and_exact targets/cancel_async.c
}

@test "unharmed and exact: exec variants" {
    assert_unharmed_and_exact targets/exec_variants.c
}

@test "unharmed and exact: handler allocates" {
    assert_unharmed_and_exact targets/handler_allocates.c
}

@test "unharmed and exact: handler exits" {
    assert_unharmed_and_exact targets/handler_exits.c
}

@test "unharmed and exact: handler forks" {
    assert_unharmed_and_exact targets/handler_forks.c
}

@test "unharmed and exact: handler jumps" {
    assert_unharmed_and_exact targets/handler_jumps.c
}

@test "unharmed and exact: overflow recovery" {
    assert_unharmed_and_exact targets/overflow_recovery.c
}

@test "unharmed and exact: plugin deepbind" {
    assert_unharmed_and_exact targets/plugin_deepbind.c
}

@test "unharmed and exact: threads in little space" {
    assert_unharmed_and_exact targets/threads_in_little_space.c
}

@test "unharmed and exact: busy threads in little space" {
    assert_unharmed_and_exact targets/busy_threads_in_little_space.c
}

@test "unharmed and exact: locks all memory" {
    # Under the usual 'ulimit -l' the program cannot start a thread even without us.
    program=$(compile targets/locks_all_memory.c)
    "$program" || skip "needs root"
    assert_unharmed_and_exact targets/locks_all_memory.c
}
