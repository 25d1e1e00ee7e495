function _mcpconf_complete
    set -l before (commandline -opc)
    set -l typed (commandline -ct)
    mcpconf hook complete -- $before[2..] "$typed" 2>/dev/null
    or __fish_complete_path "$typed"
end
complete -c mcpconf -f -a '(_mcpconf_complete)'
