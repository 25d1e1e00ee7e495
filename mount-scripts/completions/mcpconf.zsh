#compdef mcpconf

local found
local -a before=("${(@Q)words[2,CURRENT-1]}")
compset -P '--*=' && before+=("${IPREFIX%=}")
if found=$(mcpconf hook complete -- "${before[@]}" "${(Q)PREFIX}" 2>/dev/null); then
    compadd -- ${(f)found}
else
    _files
fi
