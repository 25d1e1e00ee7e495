#include "cli/help.h"

#include "core/base/text.h"
#include "help_text.h"

static bool title_has(struct text title, const char *name)
{
    const char *names = format(", %s,", text_string(title));
    return strstr(names, format(", %s,", name)) || strstr(names, format(", %s ", name));
}

/* Gives every section about that command or group, with a blank line between two. */
static const char *sections_about(const char *name)
{
    struct buffer found = {0};
    bool is_wanted = false;
    for (struct text rest = text_of(help_text); rest.size > 0;) {
        struct text line = text_take_until(&rest, '\n');
        const bool is_title = text_skip(&line, "== ");
        is_wanted = is_title ? title_has(line, name) : is_wanted;
        if (is_wanted && (!is_title || found.size > 0))
            buffer_format(&found, "%s\n", is_title ? "" : text_string(line));
    }
    return text_string(buffer_text(&found));
}

void print_help(FILE *stream, const char *name)
{
    const char *help = sections_about(name);
    fputs(help, stream);
    if (strstr(help, "[INPUTS]"))
        fprintf(stream, "\n%s", sections_about("INPUTS"));
}

void print_usage(const char *name)
{
    const char *help = sections_about(name), *end = strstr(help, "\n\n");
    if (end)
        fprintf(stderr, "%.*s\n`mcpconf %s --help` says more.\n", (int)(end - help), help, name);
}

void print_overview(FILE *stream, bool is_whole)
{
    fprintf(stream, "%s%s\n`mcpconf COMMAND --help` explains one%s.\n", sections_about("mcpconf"),
            is_whole ? sections_about("commands") : "",
            is_whole ? "; `--version` gives the version" : ", and `mcpconf --help` lists them all");
}
