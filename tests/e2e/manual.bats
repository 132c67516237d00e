#!/usr/bin/env bats
# The help, the manual page and the Bash completion agree with the command.

load harness

subcommands() {
    heapprof --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' | grep .
}

long_options() {
    grep -oE -- '--[a-z][a-z-]*' | grep -vxE -- '--(help|usage|version)' | sort -u
}

# manual_part HEADING: prints what the page has under it, with plain hyphens.
manual_part() {
    awk -v heading="$1" '/^\.S[HS] / { inside = index($0, heading) } inside' "$SOURCE_DIR/docs/heapprof.1" |
        sed 's/\\-/-/g'
}

# documented_options HEADING: the options that head a paragraph there.
documented_options() {
    manual_part "$1" | sed -n '/^\.TP/{n;p}' | long_options
}

# complete_words WORD...: prints the offers for the last word of `heapprof WORD...`.
complete_words() {
    bash -c 'source "$0"; COMP_WORDS=(heapprof "$@"); COMP_CWORD=$#; _heapprof heapprof; echo "${COMPREPLY[*]}"' \
        "$SOURCE_DIR/cli/completion.bash" "$@"
}

@test "every subcommand's help has examples" {
    names=$(subcommands)
    for name in $names; do
        assert_contains "$(heapprof help "$name" | sed -n '/^Examples:/,$p')" "  heapprof $name"
    done
}

@test "the manual page has each subcommand's options, and no others" {
    names=$(subcommands)
    for name in $names; do
        taken=$(heapprof "$name" --usage | long_options)
        own=$(documented_options "heapprof $name ")
        [[ $name != run ]] || own=$(documented_options 'heapprof record ' && documented_options 'heapprof report ')
        assert_equal "$name lacks: $(grep -vxF -e "$own" -e "$(documented_options 'SHARED OPTIONS')" <<<"$taken")" \
            "$name lacks: "
        assert_equal "$name invents: $(grep -vxF -e "$taken" <<<"$own")" "$name invents: "
    done
}

@test "the manual page has every variable of the recorder" {
    variables=$(grep -ohE 'HEAPPROF_[A-Z_]+' "$SOURCE_DIR/preload/sys/settings.c" | sort -u | grep .)
    for variable in $variables; do
        assert_contains "$(manual_part ENVIRONMENT)" ".B $variable"
    done
}

@test "run's help lists the options of record and of report" {
    assert_equal "$(heapprof run --usage | long_options)" \
        "$({ heapprof record --usage && heapprof report --usage; } | long_options)"
}

@test "completion offers subcommands, options and their values" {
    assert_equal "$(complete_words re)" "record report replay"
    assert_equal "$(complete_words help ann)" annotate
    assert_equal "$(complete_words check --max-p)" --max-peak
    assert_equal "$(complete_words report --sort l)" "live lifetime lost"
    assert_equal "$(complete_words top --by =)" "line function holder"
    assert_equal "$(complete_words run -o logs --sample --by = th)" thread
    assert_equal "$(complete_words run --sample = 4k --top 5 --js)" --json
}

@test "completion leaves files to Bash, and the profiled command's words to that command" {
    assert_equal "$(complete_words report '')" ""
    assert_equal "$(complete_words record -o '')" ""
    assert_contains "$(complete_words run -q -- shopt)" shopt
    assert_contains "$(complete_words record -o logs shopt)" shopt
    assert_equal "$(complete_words run ./app --so)" ""
}

@test "every value that completion offers is accepted" {
    for pair in 'report --sort' 'report --by' 'report --color' 'top --sort' 'top --by' 'export --format' \
        'export --metric' 'export --by' 'diff --sort' 'diff --format' 'check --format' 'check --forbid'; do
        read -r name option <<<"$pair"
        values=$(complete_words "$name" "$option" '' | grep .)
        for value in $values; do
            heapprof "$name" "$option" "$value" --usage >/dev/null
        done
    done
}
