#!/usr/bin/env bats
# The parts and states of RSS, set beside smaps, and the findings that follow from them.

load harness

setup() {
    program=$(compile account.c)
    folder=$BATS_TEST_TMPDIR
}

teardown() {
    touch "$folder/go"
    wait
}

# start MODE LAUNCHER...: runs the program until it has made its memory, and saves its smaps.
start() {
    "${@:2}" "$program" "$1" "$folder" 3>&- &
    launcher=$!
    await test -e "$folder/ready"
    cat "/proc/$(<"$folder/ready")/smaps" >"$folder/smaps"
}

with_companion() {
    heapprof record -q -o "$LOGS" -- "$@"
}

# Waits until the companion has read smaps after the program was ready.
await_deep_reading() {
    local now_ns
    await holds '.rss_samples | length > 0'
    now_ns=$(report_query '.totals.duration_ns')
    await holds "$(printf '.rss_samples[-1] | .states_age_ns and .time_ns - .states_age_ns > %s + 2e8' "$now_ns")"
}

finish() {
    touch "$folder/go"
    wait "$launcher"
}

# smaps_sum FIELDS [NAME]: sums the fields that match one pattern, over the mappings whose line matches the other.
smaps_sum() {
    awk -v fields="^($1):" -v name="${2:-.}" '/^[0-9a-f]+-/ { is_chosen = $0 ~ name && $0 !~ /libheapprof|\.heapprof$/ }
        is_chosen && $1 ~ fields { sum += $2 } END { print sum * 1024 }' "$folder/smaps"
}

# assert_near FILTER BYTES: that figure of the moment is within 2% or 1 MiB.
assert_near() {
    local bytes
    bytes=$(jq "$1" <<<"$moment")
    [[ $bytes == [0-9]* ]] && (((bytes - $2) ** 2 <= ($2 / 50 > MIB ? $2 / 50 : MIB) ** 2)) && return
    echo "$1 is $bytes, and should be near $2, in $moment" >&2
    return 1
}

# What the recorder knows alone too. The mapped file is shared memory if the temporary directory is on tmpfs.
assert_basics() {
    local shared='/dev/zero|/SYSV|/memfd:'
    [[ $(stat -f -c %T "$folder") != tmpfs ]] || shared+='|/cached$'
    moment=$(report_query .diagnosis.moment)
    assert_equal "$(report_query 'all(.rss_samples[]; (.parts | add) == .rss_bytes)')" true
    assert_equal "$(jq -c '[.variables[].name]' <<<"$moment")" '["large_table","small_table"]'
    assert_near .states.shared_bytes "$(smaps_sum Rss "$shared")"
    assert_near .states.locked_bytes "$(smaps_sum Locked)"
    assert_near .states.swapped_bytes "$(smaps_sum Swap)"
    assert_near .parts.mappings_bytes $(($(smaps_sum Rss "$shared|/cached$") + (20 + 18 + 3) * MIB))
    assert_near .variables[0].resident_bytes $((12 * MIB))
    assert_near .static_bytes $((16 * MIB))
    assert_near .parts.remainder_bytes 0
    assert_equal "$(report_query '[.rss_samples[].cpu_ns] | . == sort and .[-1] > 0')" true
}

assert_all() {
    assert_basics
    assert_near .states.huge_bytes "$(smaps_sum 'AnonHugePages|ShmemPmdMapped|FilePmdMapped')"
    assert_near .states.lazy_free_bytes "$(smaps_sum LazyFree)"
    local file_bytes=$((24 * MIB - $(smaps_sum Rss /memfd:)))
    [[ $(stat -f -c %T "$folder") != tmpfs ]] || ((file_bytes += 40 * MIB - $(smaps_sum Rss '/cached$')))
    assert_near .memory_file_bytes "$file_bytes"
}

assert_finding() {
    assert_equal "$(report_query '.diagnosis.findings[0] | "\(.kind) \(.mechanism)"')" "non-heap $1"
}

@test "under the companion, each part and state agrees with smaps" {
    start all with_companion
    await_deep_reading
    finish
    assert_all
    run -0 heapprof report "$LOGS"
    assert_contains "${output//$'\n  '/ }" "MiB is lazily freed"
    assert_contains "${output//$'\n  '/ }" "MiB is in memory files"
}

@test "the companion alone accounts for a program that makes no calls and is killed" {
    start quiet with_companion
    await_deep_reading
    kill -KILL "$(<"$folder/ready")"
    wait "$launcher" || true
    assert_all
}

@test "a plain preload gives what is cheap, and calls the rest unknown" {
    start all record
    finish
    assert_basics
    assert_equal "$(jq -c '[.states.huge_bytes, .states.lazy_free_bytes, .memory_file_bytes]' <<<"$moment")" '[null,null,null]'
}

@test "static data is a finding that names its variable" {
    start static record
    finish
    assert_finding static-data
    assert_contains "$(report_query '.diagnosis.findings[0].evidence')" "large_table in account has 40 MiB of its 64 MiB"
}

@test "shared memory that piles up is a finding" {
    record "$program" shared "$folder"
    assert_finding shared-memory
}

@test "locked mappings are a finding" {
    ((EUID == 0)) || skip "needs root"
    start locked record
    finish
    assert_finding locked
}

@test "lazily freed mappings are a finding" {
    start lazy with_companion
    await_deep_reading
    finish
    assert_finding lazily-freed
}

@test "a memory file is a finding that names it" {
    start file with_companion
    await_deep_reading
    finish
    assert_finding memory-files
    assert_contains "$(report_query '.diagnosis.findings[0].evidence')" "memfd:journal, with 40 MiB"
}

@test "a worker that touched its parent's steady segment is healthy, and the segment is the parent's line's" {
    start inherited record
    finish
    moment=$(report_query .diagnosis.moment)
    assert_near .states.shared_bytes "$(smaps_sum Rss /dev/zero)"
    assert_equal "$(report_query '.diagnosis | [.verdict, .peak.line]')" "[\"healthy\",$(line_of account.c SEGMENT)]"
}

@test "a worker that touches its parent's segment at the end has no spike" {
    start inherited-late record
    await holds 'any(.processes[]; .forked and .calls > 1000)'
    finish
    assert_equal "$(report_query '[.processes[].verdict]')" '["healthy","healthy"]'
}

@test "pages that either side writes after a fork are charged to the parent's line" {
    start fork with_companion
    await_deep_reading
    finish
    moment=$(report_query '.processes[0].copied_after_fork')
    assert_near .bytes $((24 * MIB))
    assert_near .lines[0].bytes $((24 * MIB))
    assert_equal "$(jq .lines[0].line <<<"$moment")" "$(line_of account.c REWRITTEN)"
    run -0 heapprof report "$LOGS"
    assert_contains "${output//$'\n  '/ }" "24 MiB from account.c:$(line_of account.c REWRITTEN)"
}
