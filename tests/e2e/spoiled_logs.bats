#!/usr/bin/env bats
# Logs that lost a page after a kill, and logs that were packed for travel.

load harness

setup() {
    steps=$(compile steps.c)
    stderr=
    cd "$BATS_TEST_TMPDIR" || return
}

# Prints the numbers of the file's 4 KiB pages that hold anything.
used_pages() {
    od -Ad -w4096 -tx8 "$1" | awk '/ 0*[1-9a-f]/ { print $1 / 4096 }'
}

# With any one page of the log zeroed, the report refuses the log, calls it incomplete or has the right totals.
assert_no_lost_page_goes_unseen() {
    local log truth page count=0 question='select(.complete) | .totals | [.calls, .bytes, .live_at_exit_blocks]'
    log=$(echo "$LOGS"/*.heapprof)
    truth=$(report_query "$question")
    [[ -n $truth ]]
    for page in $(used_pages "$log"); do
        cp --sparse=always "$log" spoiled.heapprof
        dd if=/dev/zero of=spoiled.heapprof bs=4096 seek="$page" count=1 conv=notrunc status=none
        truncate -r "$log" spoiled.heapprof
        status=0
        heapprof report --json spoiled.heapprof >report.json 2>/dev/null || status=$?
        totals=$(jq -c "$question" report.json)
        echo "page $page: status $status, totals $totals"
        ((status <= 1))
        [[ -z $totals ]] || assert_equal "$totals" "$truth"
        count=$((count + 1))
    done
    ((count > 0))
}

@test "a zeroed page is noticed in the slot of a killed program" {
    needs_mapped_log
    HEAPPROF_MAX_SIZE=2M run -137 record "$steps" 600 kill
    assert_no_lost_page_goes_unseen
}

@test "a zeroed page is noticed in the events that record rescued from a slot" {
    needs_mapped_log
    run -137 heapprof record -q -o "$LOGS" -- "$steps" 600 kill
    assert_no_lost_page_goes_unseen
}

@test "the loss of a killed program's last, small buffer is noticed" {
    needs_mapped_log
    HEAPPROF_MAX_SIZE=2M run -137 record "$steps" 5 kill
    assert_equal "$(report_query .complete)" true
    log=$(echo "$LOGS"/*.heapprof)
    # The magic of an open chunk, which is the only one here.
    offset=$(LC_ALL=C grep -obUaP '\xc3HKo' "$log" | cut -d: -f1)
    dd if=/dev/zero of="$log" bs=1 seek="$offset" count=2048 conv=notrunc status=none
    assert_equal "$(report_query .complete)" false
}

# assert_unpacks FILE WORDS: the refusal has the words, and the command that it gives brings the log back.
assert_unpacks() {
    mkdir "for $1"
    mv "$1" "for $1"
    run -1 --separate-stderr env -C "for $1" heapprof report "$1"
    assert_contains "$stderr" "$1: it is $2"
    (cd "for $1" && sh -c "${stderr##*unpack it first: }" && rm "$1")
    LOGS="for $1"
    assert_equal "$(line_figure steps.c COUNTED calls)" 50
}

@test "a compressed log or an archive is named, with a command that unpacks it" {
    record "$steps" 50
    mv "$LOGS"/*.heapprof 'my app.heapprof'
    for tool in gzip zstd xz bzip2; do
        $tool -c 'my app.heapprof' >"my $tool.heapprof"
        assert_unpacks "my $tool.heapprof" "compressed with $tool"
    done
    zip -q logs.zip ./*.heapprof
    assert_unpacks logs.zip "a zip archive"
    tar -cf logs.tar ./*.heapprof
    assert_unpacks logs.tar "a tar archive"
    tar -czf logs.tar.gz ./*.heapprof
    assert_unpacks logs.tar.gz "a tar archive, compressed with gzip"
}

@test "a directory whose logs are all compressed says so" {
    record "$steps" 50
    gzip "$LOGS"/*.heapprof
    run -1 --separate-stderr heapprof report "$LOGS"
    assert_contains "$stderr" ".heapprof.gz: it is compressed with gzip"
}
