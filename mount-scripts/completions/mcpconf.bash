# shellcheck shell=bash
_mcpconf() {
    local word found words=() joins=
    # bash splits words at ":" and "=", and session ids hold colons.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        if [[ ${#words[@]} -gt 0 && ($word == : || ($joins && $word)) ]]; then
            words[-1]+=$word
        elif [[ $word != = ]]; then
            words+=("$word")
        fi
        [[ $word == : ]] && joins=yes || joins=
    done
    [[ $word != = ]] || words+=("")

    COMPREPLY=()
    if ! found=$(mcpconf hook complete -- "${words[@]}" 2>/dev/null); then
        compopt -o default 2>/dev/null
        return 0
    fi
    local on_line=${words[-1]%"${words[-1]##*:}"}
    while IFS= read -r word; do
        [[ -z $word ]] || COMPREPLY+=("$(printf %q "${word#"$on_line"}")")
    done <<<"$found"
}
complete -F _mcpconf mcpconf
