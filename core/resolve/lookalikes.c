#include "core/resolve/lookalikes.h"

#include "core/resolve/placeholders.h"

/* Other programs' ways to write a reference. */
static const struct lookalike {
    const char *open;
    const char *close;
    bool is_unmistakable; /* even where it names nothing that is set */
} lookalikes[] = {
    {"${{", "}}", true}, {"${ENV:", "}", true}, {"{env:", "}", true},
    {"$env:", "", true}, {"{{", "}}", false},   {"{", "}", false},
    {"%", "%", false},   {"${", NULL, false},   {"$", "", false},
};

static bool is_set(const struct scope *scope, struct text name)
{
    return lookup_reference(scope, &(struct token){TOKEN_NAME, .name = name}).origin !=
           ORIGIN_UNSET;
}

/* A name is quoted only if it is set, since "$word" may as well be part of a password. */
static bool check_lookalike(struct hints *hints, const struct site *site, struct text text,
                            const struct lookalike *form)
{
    const bool is_whole = text.data == site->string->text.data;
    if (!text_skip(&text, form->open))
        return false;
    const struct text name = {text.data, text_span(text, ASCII_WORD)};
    text = text_after(text, name.size);
    const bool is_closed = form->close ? text_skip(&text, form->close) : text.size == 0;
    if (name.size == 0 || !is_closed || site_leaves_to_server(site, name))
        return false;
    const bool is_known = is_set(site->scope, name);
    const bool stands_alone =
        is_whole && text.size == 0 && text_span(name, ASCII_UPPER "_") == name.size;
    if (!is_known && !stands_alone && !form->is_unmistakable)
        return false;
    const char *shown = is_known ? text_label(name) : "NAME";
    if (hint_is_new(hints, site, form->open, name))
        findings_add(hints->findings,
                     hint_at(site, "lookalike",
                             format("%s%s%s is not a reference, and stays as written", form->open,
                                    shown, form->close ? form->close : ""),
                             format("write ${%s}, unless the server expands it itself", shown)));
    return true;
}

static void check_tilde(struct hints *hints, const struct site *site)
{
    const struct text text = text_after(site->string->text, site_starts_at_home(site));
    if ((text_is(text, "~") || text_starts_with(text, "~/") || text_contains(text, "=~/")) &&
        hint_is_new(hints, site, "~", text_of("")))
        findings_add(hints->findings,
                     hint_at(site, "lookalike", "~ is not expanded",
                             "write ${userHome}, unless the server expands ~ itself"));
}

static void check_pasted_space(struct hints *hints, const struct site *site)
{
    if (text_contains(site->string->text, "\u00a0") &&
        hint_is_new(hints, site, "space", text_of("")))
        findings_add(hints->findings,
                     hint_at(site, "lookalike", "there is a no-break space, as web pages have",
                             "retype it, if a plain space is meant"));
}

/* Cursor splits such a command at its spaces; other clients look for a program of that name. */
static void check_command_line(struct hints *hints, const struct site *site)
{
    const struct node *entry = site->scope->entry->node;
    const struct text text = site->string->text;
    const size_t program_size = text_span(text, ASCII_WORD "-");
    if (site->string == node_get(entry, "command") && !node_get(entry, "args") &&
        program_size > 0 && text_starts_with(text_after(text, program_size), " "))
        findings_add(hints->findings,
                     hint_at(site, "lookalike", "the whole line is taken for the program's name",
                             "keep its first word, and list the others under args"));
}

static void check_substitution(struct hints *hints, const struct site *site)
{
    if ((site->scope->entry->dialect->syntax & SYNTAX_COMMANDS) &&
        text_contains(site->string->text, "$("))
        hint_strictly(
            hints, site, place_key(site->place),
            hint_at(site, "editor-reference",
                    "$(...) stays as written: a source never makes mcpconf run a command",
                    "write ${NAME}, and give NAME a command under secrets in mcpconf.yaml"));
}

void lookalikes_check(struct hints *hints, const struct site *site)
{
    placeholders_check(hints, site, site->string->text, NULL);
    check_substitution(hints, site);
    check_tilde(hints, site);
    check_pasted_space(hints, site);
    check_command_line(hints, site);
    struct text rest = site->string->text;
    while (rest.size > 0) {
        rest = text_after(rest, text_span_until(rest, "${%"));
        const struct text from_here = rest;
        struct token token;
        if (rest.size == 0 ||
            reference_scan(&rest, site->scope->entry->dialect->syntax, &token) < 0)
            return;
        if (token.kind != TOKEN_TEXT || text_starts_with(from_here, "$${"))
            continue;
        size_t skipped =
            text_starts_with(from_here, "${") || text_starts_with(from_here, "$$") ? 2 : 1;
        for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
            if (check_lookalike(hints, site, from_here, &lookalikes[i])) {
                skipped = strlen(lookalikes[i].open);
                break;
            }
        rest = text_after(from_here, skipped);
    }
}
