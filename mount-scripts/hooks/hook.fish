# Printed by `mcpconf hook fish`. Only builtins run at the prompt.

function _mcpconf_attach
    status is-interactive; or return 0
    set -g MCPCONF_TERMINAL ($argv[1] hook attach -- $fish_pid $argv[2..]); or return 0
    set -g _mcpconf_recorded ''

    function _mcpconf_record --on-event fish_prompt
        # fish reports a failed redirection whatever stderr is, so ask first.
        if test "$PWD" != "$_mcpconf_recorded"; and test -w "$MCPCONF_TERMINAL/cwd"
            builtin printf '%s\n' $PWD 2>/dev/null >"$MCPCONF_TERMINAL/cwd"
            and set -g _mcpconf_recorded $PWD
        end
    end
end
