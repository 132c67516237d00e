#!/usr/bin/env bats
# Tags of heapprof.h, and `report --by tag`.

load harness

setup() {
    program=$(compile tags.c -I"$SOURCE_DIR/preload/api")
}

# by_tag FIELDS [OPTION...]: the fields of each tag's row, for the program's one line.
by_tag() {
    report_query "[.groups[] | [.name[:9], $1]] | sort" --by tag --filter "tags.c:$(line_of tags.c TAKE)" "${@:2}"
}

@test "a block keeps the tag that its thread had, through scopes, new threads and a fork" {
    record "$program"
    assert_equal "$(by_tag '.calls, .bytes, .live_at_exit_bytes')" "$(jq -c . <<<'[[null, 3, 3, 3],
        ["<b>\u001b[31m", 20001, 1000007, 7], ["early", 2, 4500, 500], ["forked", 1, 33, 33], ["inner", 1, 20, 20],
        ["nnnnnnnnn", 20001, 1000007, 7], ["outer", 2, 200, 200]]')"
    assert_equal "$(report_query '[.groups[].name | length] | max' --by tag)" 127
}

@test "blocks from before a range keep their tags" {
    record "$program"
    assert_contains "$(by_tag '.calls, .live_at_exit_bytes, .live_gain_bytes' --from late)" '["early",0,500,-4000]'
}

@test "tags change no line, total or verdict, and stay text on a terminal" {
    record "$program"
    assert_equal "$(report_query '[.totals, .lines, .diagnosis]' --by tag)" "$(report_query '[.totals, .lines, .diagnosis]')"
    run -0 heapprof report --by tag --top 0 "$LOGS"
    assert_contains "$output" '(no tag)'
    [[ $output == *'<b>'* && $output != *$'\033'* ]]
}

@test "a sampled log has tags, but only for its samples" {
    HEAPPROF_SAMPLE=2K record "$program"
    assert_equal "$(report_query '[.groups[] | select(.calls > 14000 and .calls < 26000) | .name[:3]] | sort' --by tag)" \
        '["<b>","nnn"]'
    rm -r "$LOGS"
    HEAPPROF_SAMPLE=1M record "$program" 1000000
    (($(cat "$LOGS"/* | wc -c) < 100000))
}

@test "tags beyond the limit share a row" {
    record "$program" 66000
    assert_equal "$(heapprof report --json --by tag --sort calls --top 1 "$LOGS" | jq -c '.groups[0] | [.name, .calls]')" \
        '["(all further ones)",464]'
}

@test "a run with no tag says how to set one" {
    record ls >/dev/null
    assert_contains "$(report_query .warnings --by tag)" 'no allocation has a tag'
}

@test "the scope needs no recorder, and compiles as strict C and as C++" {
    "$program"
    gcc -fsyntax-only -std=gnu99 -pedantic -Wall -Wextra -Wshadow -Werror -I"$SOURCE_DIR/preload/api" "$PROGRAMS/tags.c"
    clang++ -fsyntax-only -Wall -Wextra -Werror -I"$SOURCE_DIR/preload/api" -x c++ - \
        <<<$'#include <heapprof.h>\nint main() { HEAPPROF_TAG_SCOPE("a"); }'
}
