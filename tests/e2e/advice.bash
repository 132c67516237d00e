# Diagnoses a shape of the program $SHAPES, then follows the advice and measures; see programs/advice.h.
# Load it after the harness.

declare -gA ALLOCATORS=([glibc]='' [jemalloc]=libjemalloc.so.2 [mimalloc]=libmimalloc.so [tcmalloc]=libtcmalloc_minimal.so.4)

finding() {
    jq -r ".$1" <<<"$FINDING"
}

# run_program [WORD...]: runs the shape that was diagnosed, under $RUNNER if that is set, and prints its RSS.
# A word is a variable, or else a step.
run_program() {
    local word variables=() steps=()
    for word in "${SETUP[@]}" "$@"; do
        if [[ $word == *=* ]]; then variables+=("$word"); else steps+=("$word"); fi
    done
    # shellcheck disable=SC2086 # the runner is several words
    env LD_PRELOAD="${ALLOCATORS[$ALLOCATOR]}" "${variables[@]}" ${RUNNER:-} "$(compile "$SHAPES")" "${steps[@]}"
}

# The companion reads the states of pages when it has time, so a held program goes on until they show.
await_mechanism() {
    local deadline=$((SECONDS + 60))
    while [[ -e $BATS_TEST_TMPDIR/hold ]] && ((SECONDS < deadline)) &&
        [[ $(report_query '.diagnosis.findings[0].mechanism' 2>/dev/null) != "$1" ]]; do
        sleep 0.1
    done
    rm -f "$BATS_TEST_TMPDIR/hold"
}

# diagnose ALLOCATOR KIND/MECHANISM MARK SHAPE [WORD...]: the first finding is that, on the line with the mark,
# or on none if that is "-".
diagnose() {
    echo "$*"
    ALLOCATOR=$1 SETUP=("${@:4}")
    rm -rf "$LOGS"
    [[ ! $2 =~ /(lazily-freed|huge-pages|memory-files|copy-on-write)$ ]] || touch "$BATS_TEST_TMPDIR/hold"
    RUNNER="heapprof record -q -o $LOGS --" run_program serve HOLD_FILE="$BATS_TEST_TMPDIR/hold" >/dev/null &
    await_mechanism "${2#*/}"
    wait $!
    FINDING=$(report_query '.diagnosis.findings[0]')
    echo "$FINDING"
    assert_equal "$(finding kind)/$(finding mechanism) $(finding line)" "$2 $(marked "$3")"
    BEFORE_BYTES=$(run_program)
}

marked() {
    if [[ $1 == - ]]; then echo null; else line_of "$SHAPES" "/* $1 */"; fi
}

# assert_saves WORD...: the advice has these words, and following them saves most of the finding's bytes.
assert_saves() {
    local word
    for word; do
        assert_contains "$(finding advice)" "$word"
    done
    assert_falls "$@"
}

# assert_each_saves WORD...: each is a piece of advice of its own.
assert_each_saves() {
    local word
    for word; do
        assert_saves "$word"
    done
}

# Advice on live blocks is the same for all allocators.
assert_each_saves_everywhere() {
    for ALLOCATOR in "${!ALLOCATORS[@]}"; do
        BEFORE_BYTES=$(run_program)
        assert_each_saves "$@"
    done
}

assert_falls() {
    local goal_bytes=$((BEFORE_BYTES - $(finding bytes) * 2 / 3)) after_bytes
    after_bytes=$(run_program "$@" AWAIT_BYTES=$goal_bytes)
    echo "$* took RSS from $BEFORE_BYTES to $after_bytes"
    ((after_bytes <= goal_bytes))
}

# assert_no_help TEXT WORD...: that is called no help, and following the words saves next to nothing.
assert_no_help() {
    assert_contains "$(finding will_not_help)" "$1"
    local after_bytes
    after_bytes=$(run_program "${@:2}")
    ((after_bytes > BEFORE_BYTES - $(finding bytes) / 8))
}

# The word of the advice that sets a variable with this prefix.
advised() {
    finding advice | grep -oE "$1[A-Z_]*=[a-z0-9_.:=]*[a-z0-9]"
}

needs_huge_pages() {
    grep -qv '\[never\]' /sys/kernel/mm/transparent_hugepage/enabled || skip 'needs huge pages'
}
