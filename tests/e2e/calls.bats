#!/usr/bin/env bats
# What is recorded of a call besides its block: its failure, its alignment, and mappings made in other ways.

load harness
load exactness
load attach

declare -gA ALLOCATORS=([glibc]='' [jemalloc]=libjemalloc.so.2 [tcmalloc]=libtcmalloc_minimal.so.4 [mimalloc]=libmimalloc.so)

# record_unharmed ALLOCATOR SOURCE [FLAG...]: the program behaves as it does alone.
record_unharmed() {
    local program other=${ALLOCATORS[$1]}
    echo "under $1"
    program=$(compile "${@:2}")
    rm -rf "$LOGS"
    # tcmalloc prints the stack of each large request.
    export TCMALLOC_LARGE_ALLOC_REPORT_THRESHOLD=0
    assert_equal "$(outcome "$LIBRARY:$other" "$program")" "$(outcome "$other" "$program")"
}

# marks SOURCE WORD [TAG]: prints the line and the two numbers of each `// WORD N N` that has no tag, or this one.
marks() {
    grep -n '' "$PROGRAMS/$1" | sed -nE "s|^([0-9]+):.*// $2 ([0-9]+ [0-9]+)( ${3:-})?\$|\1 \2|p" | grep .
}

# jq before 1.7 rounds large numbers, so these are taken from the text, which has a row on each line.
failed_lines() {
    heapprof report --json "$LOGS" |
        sed -nE 's/^ *\{"file": ?"[^"]*", ?"line": ?([0-9]+).*"calls": ?([0-9]+), ?"largest_bytes": ?([0-9]+), ?"frames".*/\1 \2 \3/p' | sort -n
}

aligned_lines() {
    report_query '.lines[] | select(.aligned_calls > 0) | "\(.line) \(.aligned_calls) \(.alignment_bytes)"' "$@" | sort -n
}

# run_short WORD...: records calls/shortage.c, however it ends.
run_short() {
    rm -rf "$LOGS"
    heapprof record -q -o "$LOGS" ${SAMPLE:+"--sample=$SAMPLE"} -- "$(compile calls/shortage.c)" "$@" >/dev/null 2>&1 || true
}

@test "each of libc's entry points has its failures counted, and keeps errno, under each allocator" {
    for allocator in "${!ALLOCATORS[@]}"; do
        record_unharmed "$allocator" calls/failures.c
        assert_equal "$(failed_lines)" "$(marks calls/failures.c FAILS)"
    done
}

@test "a sampled log has every failure" {
    HEAPPROF_SAMPLE=64M record_unharmed glibc calls/failures.c
    assert_equal "$(report_query .sample_interval_bytes)" $((64 * MIB))
    assert_equal "$(failed_lines)" "$(marks calls/failures.c FAILS)"
}

@test "a linked-in operator new that fails is charged to its caller" {
    needs_x86_64
    for name in jemalloc tcmalloc; do
        read -ra flags <<<"$(LINKED=$name linked_flags failures.cpp)"
        record_unharmed glibc calls/failures.cpp "${flags[@]}"
        assert_equal "$(failed_lines)" "$(marks calls/failures.cpp FAILS throws)"
    done
}

@test "a failed operator new counts once, whether it throws, runs a handler or returns null" {
    for HEAPPROF_SAMPLE in 0 1M; do
        export HEAPPROF_SAMPLE
        for allocator in glibc jemalloc tcmalloc; do
            record_unharmed "$allocator" calls/failures.cpp
            assert_equal "$(failed_lines)" "$(marks calls/failures.cpp FAILS throws)"
        done
        record_unharmed mimalloc calls/failures.cpp -DNO_THROW
        assert_equal "$(failed_lines)" "$(marks calls/failures.cpp FAILS)"
    done
}

@test "an operator new that ends the program is recorded" {
    program=$(compile calls/failures.cpp)
    for other in "${ALLOCATORS[@]}"; do
        rm -rf "$LOGS"
        run -134 env LD_PRELOAD="$LIBRARY:$other" HEAPPROF_DIR="$LOGS" "$program" fatal </dev/null
        assert_equal "$(failed_lines)" "$(line_of calls/failures.cpp '// fatal') 1 1000000000000000"
        assert_equal "$(report_query .diagnosis.verdict)" failure
    done
}

@test "the allocators' own entry points have failures and alignments, and a resize in place may decline" {
    for allocator in jemalloc mimalloc tcmalloc; do
        record_unharmed "$allocator" calls/extensions.c
        assert_equal "$(failed_lines)" "$(marks calls/extensions.c FAILS "$allocator")"
        assert_equal "$(aligned_lines)" "$(marks calls/extensions.c ALIGNED "$allocator")"
    done
}

@test "failures are recorded under an attach" {
    require_ptrace
    start_target "$(compile calls/failures.c)" wait
    attach --sample=1M
    tell x
    detach
    assert_equal "$ANSWER" "$("$(compile calls/failures.c)")"
    assert_equal "$(failed_lines)" "$(marks calls/failures.c FAILS)"
    teardown
    start_target env LD_PRELOAD=libjemalloc.so.2 "$(compile calls/failures.cpp)" fatal
    cycle 1
    attach
    printf x >&"$TO_TARGET"
    await_recorder
    assert_equal "$(failed_lines)" "$(line_of calls/failures.cpp '// fatal') 1 1000000000000000"
}

@test "a million failures are all counted, and take little of the log" {
    for SAMPLE in '' 512K; do
        run_short loop
        assert_equal "$(report_query '.failed_calls | map([.line, .calls])')" "[[$(line_of calls/shortage.c '// in a loop'),1000000]]"
        (($(cat "$LOGS"/*.heapprof | wc -c) < MIB / 2))
    done
}

@test "a sampled log has the small call that fails under a limit, inherited or the program's own" {
    line=$(line_of calls/shortage.c '// exhausts')
    SAMPLE=512K run_short limit exhaust
    assert_contains "$(failed_lines)" "$line 1 40"
    rm -rf "$LOGS"
    program=$(compile calls/shortage.c)
    run -1 prlimit --data=$((64 * MIB)) env LD_PRELOAD="$LIBRARY" HEAPPROF_DIR="$LOGS" HEAPPROF_SAMPLE=512K "$program" exhaust
    assert_contains "$(failed_lines)" "$line 1 40"
}

@test "the report names failed calls that the program survived, with their stack" {
    run_short fail work
    assert_contains "$(heapprof report "$LOGS")" "An allocation of 909 TiB failed at shortage.c:$(line_of calls/shortage.c '// once')."
    assert_equal "$(report_query '[.failed_calls[0].frames[:2][].function]')" '["fail_once","main"]'
    run_short work
    assert_equal "$(report_query .failed_calls)" '[]'
}

# finding: prints the verdict, and the first finding's mechanism and line.
finding() {
    report_query '.diagnosis | [.verdict, .findings[0].mechanism, .findings[0].line] | join(" ")'
}

@test "a crash or an error exit after a failed call is the verdict, and check can forbid it" {
    line=$(line_of calls/shortage.c '// once')
    for SAMPLE in '' 512K; do
        for end in abort error; do
            run_short work fail "$end"
            assert_equal "$(finding)" "failure failed-call $line"
        done
    done
    assert_contains "$(heapprof report "$LOGS")" 'FAILURE  An allocation of 909 TiB failed, and the process exited with status 1.'
    run -3 heapprof check --forbid failure "$LOGS"
    assert_contains "$output" "shortage.c:$line"
    rm -rf "$LOGS"
    run -134 record "$(compile calls/shortage.c)" fail abort
    assert_equal "$(finding)" "failure failed-call $line"
}

@test "a failed call that the program got past is no verdict" {
    for words in 'fail' 'fail term' 'fail work error' 'retry abort' 'retry error'; do
        read -ra words <<<"$words"
        run_short "${words[@]}"
        assert_equal "${words[*]}: $(report_query '[(.failed_calls | length), .diagnosis.verdict == "failure"]')" "${words[*]}: [1,false]"
    done
    run_short fail work
    run -0 heapprof check --forbid failure "$LOGS"
}

@test "the line that ran out of memory is blamed, not the one that reports it" {
    run_short limit exhaust
    assert_equal "$(report_query '.failed_calls | length')" 2
    assert_equal "$(finding)" "failure failed-call $(line_of calls/shortage.c '// exhausts')"
}

@test "the many calls of a backtrace are no sign that the program went on" {
    run_short explain error
    assert_equal "$(finding)" "failure failed-call $(line_of calls/shortage.c '// explained')"
}

@test "a child's failure leads, before a larger sibling's finding" {
    waste=$(compile scenarios/waste.c)
    shortage=$(compile calls/shortage.c)
    # shellcheck disable=SC2016 # the inner shell expands these
    heapprof record -q -o "$LOGS" -- sh -c '"$1" fragmentation-mixed; "$2" fail error; "$2" fail error; exit 0' sh "$waste" "$shortage"
    assert_equal "$(report_query '[.diagnosis.findings[] | [.kind, .process_count]]')" '[["failure",2],["fragmentation",1]]'
    assert_equal "$(report_query '[.diagnosis.findings[0].bytes == 1e15, .failed_calls[0].calls]')" '[true,2]'
}

@test "each block's alignment is counted for its line, also in a filtered view" {
    for allocator in glibc tcmalloc; do
        record_unharmed "$allocator" calls/alignments.cpp
        assert_equal "$(aligned_lines)" "$(marks calls/alignments.cpp ALIGNED)"
    done
    assert_equal "$(aligned_lines --filter alignments.cpp)" "$(marks calls/alignments.cpp ALIGNED)"
    assert_contains "$(heapprof report --top 0 "$LOGS")" '25% aligned to 1.0 KiB'
}

@test "System V segments and mappings made through syscall() are charged to their line until they are given back" {
    program=$(compile calls/mappings.c)
    for way in SYS_mmap SYS_mremap SYS_brk shmat SYS_shmat; do
        rm -rf "$LOGS"
        run record "$program" "$way"
        assert_equal "$way $status" "$way 0"
        assert_equal "$(report_query ".diagnosis.peak | [.line, (.parts.mappings_bytes / $MIB | round)]")" \
            "[$(line_of calls/mappings.c "// by $way"),32]"
    done
}

@test "a forked child's pages in a segment go to the parent's line" {
    record "$(compile calls/mappings.c)" inherited
    assert_equal "$(report_query '[.diagnosis.peak.line, (.processes[] | select(.lead).forked)]')" \
        "[$(line_of calls/mappings.c '// for the child'),true]"
}

@test "an allocator's own mappings stay the allocator's" {
    program=$(compile calls/mappings.c)
    for allocator in jemalloc tcmalloc mimalloc; do
        rm -rf "$LOGS"
        # tcmalloc then takes all its memory through syscall().
        TCMALLOC_SKIP_SBRK=1 LD_PRELOAD=$LIBRARY:${ALLOCATORS[$allocator]} HEAPPROF_DIR=$LOGS HEAPPROF_QUIET=1 "$program" malloc
        assert_equal "$(report_query ".diagnosis.moment.parts | [.mappings_bytes, (.live_bytes / $MIB | round)]")" '[0,34]'
    done
}

@test "other calls through syscall() reach the kernel with no frame of ours" {
    record_unharmed glibc calls/raw_calls.c
}

@test "a thread that was alone for long still dates its calls after those of one that it has waited for" {
    local round
    for round in 1 2 3 4 5; do
        rm -rf "$LOGS"
        record "$(compile taking_turns.c)"
        assert_equal "round $round: $(report_query '.totals.peak_bytes / 1e7 | round')" "round $round: 2"
    done
}
