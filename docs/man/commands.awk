# Turns the help, cli/help.txt, into the sections of mcpconf(1) that describe the commands.

function escaped(text) {
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

# An example lasts until the next section.
function end_example() {
    if (in_example)
        print ".EE\n.RE"
    in_example = 0
}

function paragraph() {
    if (after_blank)
        print ".PP"
    after_blank = 0
}

/^== / {
    end_example()
    title = substr($0, 4)
    if (title == "mcpconf")
        print ".SH OVERVIEW"
    else if (title == "INPUTS")
        print ".SH INPUTS"
    else if (title != "commands")
        print (described++ ? "" : ".SH COMMANDS\n") ".SS " escaped(title)
    after_blank = 0
    next
}

/^$/ { after_blank = 1; next }

# The page has its own first lines.
title == "mcpconf" && /^(One|Usage:) / { after_blank = 0; next }
title == "mcpconf" && /:$/ { after_blank = 0 }

/^(Usage:|      ) mcpconf / {
    print (/^Usage/ ? "" : ".br\n") "\\fB" escaped(substr($0, 8)) "\\fR"
    next
}

/^Examples?:$/ { paragraph(); print $0 "\n.RS\n.EX"; in_example = 1; next }
in_example { print escaped(substr($0, 3)); next }

# A flag or a command, and after two spaces or more, what it does.
/^  [^ ]/ {
    split(substr($0, 3), part, /  +/)
    print ".TP\n\\fB" escaped(part[1]) "\\fR\n" escaped(part[2])
    after_blank = 0
    next
}

{ paragraph(); sub(/^ +/, ""); print escaped($0) }
