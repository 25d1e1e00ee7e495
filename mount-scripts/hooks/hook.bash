# shellcheck shell=bash
# Printed by `mcpconf hook bash`. Only builtins run at the prompt.

_mcpconf_record() {
    local status=$?
    if [[ $PWD != "${_mcpconf_recorded-}" ]]; then
        { builtin printf '%s\n' "$PWD" >|"$MCPCONF_TERMINAL/cwd" && _mcpconf_recorded=$PWD; } 2>/dev/null || true
    fi
    return "$status"
}

_mcpconf_attach() {
    [[ $- == *i* ]] || return 0
    MCPCONF_TERMINAL=$("$1" hook attach -- "$$" "${@:2}") || return 0
    _mcpconf_recorded=
    if [[ ${PROMPT_COMMAND[*]-} != *_mcpconf_record* ]]; then
        # Where PROMPT_COMMAND is an array, this is its first element.
        # shellcheck disable=SC2128,SC2178
        PROMPT_COMMAND=_mcpconf_record${PROMPT_COMMAND:+$'\n'$PROMPT_COMMAND}
    fi
}
