# Completion of linclass for bash-completion.
# Commands, kinds, options and their words are all read from the command's own --help.
# shellcheck shell=bash

# _linclass_section HEADING: the names that the help on standard input lists under a heading.
_linclass_section() {
    awk -v heading="^$1" '/^[^ ]/ { inside = $0 ~ heading } inside && /^  [^ ]/ { print $1 }'
}

# A line for each spelling of each option in the help on standard input: its name, then its value.
_linclass_options() {
    sed -nE '/^  -/ { s/^  //; s/  .*//; s/^(-.), (--[^ ]+)(.*)/\1\3\n\2\3/; p }'
}

_linclass_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

_linclass() {
    # shellcheck disable=SC2034 # _init_completion sets all of these
    local cur prev words cword split
    _init_completion -s || return
    local program=${1/#\~\//$HOME/}

    if ((cword == 1)); then
        _linclass_offer "$("$program" --help 2>/dev/null | _linclass_section Commands)
            --help --version"
        return
    fi

    local i kind=() help options value
    for ((i = 2; i < ${#words[@]}; i++)); do
        ((i == cword)) && continue
        case ${words[i - 1]} in -m | --model) kind=(-m "${words[i]}") ;; esac
        case ${words[i]} in --model=*) kind=(-m "${words[i]#*=}") ;; esac
    done
    help=$("$program" "${words[1]}" "${kind[@]}" --help 2>/dev/null)
    options=$(_linclass_options <<<"$help")
    [[ $prev == -[[:upper:]] ]] && prev=-$prev # -C is --C
    value=$(awk -v name="$prev" '$1 == name { print $2; exit }' <<<"$options")

    case $value in
    KIND) _linclass_offer "$(_linclass_section 'Model kinds' <<<"$help")" ;;
    DATA | FILE | MODEL | TEXT) _filedir ;;
    integer | real | [[:upper:]]*) ;;
    ?*) _linclass_offer "${value//|/ }" ;;
    *)
        if [[ $cur == -* ]]; then
            _linclass_offer "$(grep -o '^--[^ ]*' <<<"$options") --help"
        else
            _filedir
        fi
        ;;
    esac
}

complete -F _linclass linclass
