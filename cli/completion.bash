# Bash completion for heapprof. Subcommands and options come from the command's own help.

# _heapprof_values SUBCOMMAND OPTION: prints the words that the option takes, if they are a fixed set.
_heapprof_values() {
    case "$1 $2" in
    *' --color') echo auto always never ;;
    'run --sort' | 'report --sort') echo calls bytes peak max-live live gain size lifetime short-lived growth time lost unused duplicate ;;
    'export --metric') echo calls bytes peak live retained ;;
    *' --sort' | *' --metric') echo calls bytes peak live ;;
    'run --by' | 'report --by') echo line function stack thread module crate tag test holder ;;
    'top --by') echo line function holder ;;
    *' --by') echo line function ;;
    'export --format') echo dhat firefox folded massif portable pprof speedscope svg ;;
    'diff --format') echo text markdown json ;;
    'check --format') echo text markdown json bencher ;;
    *' --forbid') echo fragmentation retention non-heap bloat leak spike churn plateau failure ;;
    *' --allocator') echo glibc jemalloc mimalloc tcmalloc ;;
    esac
}

# _heapprof_offer COMPGEN-OPTION...: completes the caller's $current.
_heapprof_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

# _heapprof_program INDEX: completes the profiled command line, which starts at that word.
_heapprof_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)) && [[ $current != */* ]]; then
        _heapprof_offer -c
    fi
}

# Where it offers nothing, Bash offers file names.
_heapprof() {
    local heapprof=${1/#\~\//$HOME/} current=${COMP_WORDS[COMP_CWORD]} subcommand=${COMP_WORDS[1]}
    local usage option='' word i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $subcommand == help ]]; then
        _heapprof_offer -W "help --help --version $("$heapprof" --help 2>/dev/null |
            sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')"
        return
    fi
    usage=$(ARGP_HELP_FMT=rmargin=9999 "$heapprof" "$subcommand" --usage 2>/dev/null) || return 0

    # Bash splits --name=value into three words. $option is the one that still waits for its value.
    for ((i = 2; i <= COMP_CWORD; i++)); do
        word=${COMP_WORDS[i]}
        if [[ $word == = ]]; then
            option=${COMP_WORDS[i - 1]}
            ((i < COMP_CWORD)) || current=''
        elif [[ -n $option ]]; then
            ((i == COMP_CWORD)) || option=''
        elif [[ $subcommand =~ ^(run|record)$ && ($word != -* || ${COMP_WORDS[i - 1]} == --) ]]; then
            _heapprof_program "$i"
            return 0
        elif ((i < COMP_CWORD)) && [[ $usage == *"[$word"[=\ ]* ]]; then
            option=$word
        fi
    done

    if [[ -n $option ]]; then
        _heapprof_offer -W "$(_heapprof_values "$subcommand" "$option")"
    elif [[ $current == -* ]]; then
        _heapprof_offer -W "$(grep -oE -- '--[a-z][a-z-]*' <<<"$usage" | sort -u)"
    fi
}

complete -o default -F _heapprof heapprof
