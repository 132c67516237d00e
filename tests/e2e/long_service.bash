# For the tests that drive long_service.c. They also load attach.bash, which talks to it and ends it.

SERVICE=long_service.c

start_recorded() {
    exec heapprof record -o "$LOGS" "$@" -- "$(compile $SERVICE)" 2>messages
}

# start OPTION...: $RECORDER is the command, and $TARGET the program.
start() {
    start_target start_recorded "$@"
    RECORDER=$TARGET
    TARGET=${ANSWER#ready }
}

finish() {
    exec {TO_TARGET}>&-
    wait "$RECORDER"
    RECORDER='' TARGET=''
}

# figures MARK FIELD...: prints the fields of the line with that mark.
figures() {
    local line fields
    line=$(line_of $SERVICE "/* $1 */")
    fields=$(printf '.%s,' "${@:2}")
    report_query "[.lines[] | select(.line == $line) | ${fields%,}]"
}
