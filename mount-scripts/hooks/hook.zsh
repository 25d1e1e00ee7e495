# Printed by `mcpconf hook zsh`. Only builtins run at the prompt.

_mcpconf_record() {
    emulate -L zsh
    if [[ $PWD != "${_mcpconf_recorded-}" ]]; then
        { builtin print -r -- "$PWD" >|"$MCPCONF_TERMINAL/cwd" && typeset -g _mcpconf_recorded=$PWD } 2>/dev/null
    fi
    # zsh gives every hook the command's $? by itself, and stops at a hook that fails.
    return 0
}

_mcpconf_attach() {
    emulate -L zsh
    [[ -o interactive ]] || return 0
    typeset -g MCPCONF_TERMINAL _mcpconf_recorded=
    MCPCONF_TERMINAL=$("$1" hook attach -- $$ "${@:2}") || return 0
    autoload -Uz add-zsh-hook
    add-zsh-hook precmd _mcpconf_record
}
