# shellcheck shell=bash
# bash completion for assay. It reads the commands and options from --help.

_assay() {
    local word=${COMP_WORDS[COMP_CWORD]} choices i
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            # What follows is the command to record.
            declare -F _command_offset >/dev/null && _command_offset $((i + 1))
            return
        fi
    done
    if ((COMP_CWORD == 1)); then
        choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\).*/\1/p')
    elif [[ $word == -* ]]; then
        choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _assay assay
