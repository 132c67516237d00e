# Runs the programs of tests/programs/scenarios/ and judges their diagnosis. Load it after the harness.

# record_scenario SOURCE NAME [SIZE [LENGTH]]: records it afresh; what it prints goes to $LOGS.out.
record_scenario() {
    local program
    program=$(compile "scenarios/$1") || return
    rm -rf "$LOGS"
    record "$program" "${@:2}" >"$LOGS.out" || [[ $2 == *killed ]]
}

# assert_diagnosis SOURCE NAME: the verdict starts the name, and the line is the one marked with the name.
assert_diagnosis() {
    local line found verdict
    line=$(grep -nE "BLAME.* $2( |$)" "$PROGRAMS/scenarios/$1" | cut -d: -f1)
    found=$(report_query '.diagnosis | "\(.verdict) \(.findings[0] | (.file // "" | sub(".*/"; "")) + ":\(.line // "")")"')
    verdict=${found% *}
    [[ $2 == "$verdict"-* && ${found#* } == "${line:+$1}:$line" ]] && return
    echo "$2 should blame line ${line:-none}, but gave: $found" >&2
    heapprof report "$LOGS" >&2
    return 1
}

# check_scenario SOURCE NAME [SIZE [LENGTH]]
check_scenario() {
    record_scenario "$@" && assert_diagnosis "$1" "$2"
}

# check_all_scenarios SOURCE [SIZE [LENGTH]]
check_all_scenarios() {
    local name status=0 count=0
    for name in $("$(compile "scenarios/$1")"); do
        check_scenario "$1" "$name" "${@:2}" || status=1
        count=$((count + 1))
    done
    ((count > 0 && status == 0))
}

# assert_near ACTUAL EXPECTED PERCENT: within that share of the expected bytes, or 2 MiB.
assert_near() {
    local error=$(($1 > $2 ? $1 - $2 : $2 - $1))
    ((error <= 2 * MIB || error * 100 <= $2 * $3)) && return
    echo "$1 is not within $3% or 2 MiB of $2" >&2
    return 1
}
