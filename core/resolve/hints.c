#include "core/resolve/hints.h"

#include <ctype.h>

#include "core/base/path.h"
#include "core/parse/decode.h"

enum { MOST_NAMES_COMPARED = 2000000, SHORTEST_TYPO = 4 };

static struct finding hint(const struct site *site, const char *code, const char *message,
                           const char *cure)
{
    return server_finding(site->scope->server, site->string->line, code,
                          format("in %s, %s", place_label(site->place), message), cure);
}

static bool is_new(struct hints *hints, const struct site *site, const char *kind, struct text name)
{
    if (findings_are_full(hints->findings, LEVEL_WARNING)) {
        hints->findings->unlisted++;
        return false;
    }
    const struct text key =
        text_of(format("%p %s %s", (const void *)site->scope->server, kind, text_label(name)));
    if (table_get(&hints->given, key))
        return false;
    table_put(&hints->given, key, hints);
    return true;
}

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Case aside, at most one letter added, dropped, changed or swapped with the next. */
static bool is_one_typo_away(struct text typed, struct text name)
{
    const bool is_long = typed.size >= SHORTEST_TYPO || name.size >= SHORTEST_TYPO;
    while (typed.size > 0 && name.size > 0 && same_letter(typed.data[0], name.data[0])) {
        typed = text_after(typed, 1);
        name = text_after(name, 1);
    }
    while (typed.size > 0 && name.size > 0 &&
           same_letter(text_end(typed)[-1], text_end(name)[-1])) {
        typed.size--;
        name.size--;
    }
    if (typed.size <= 1 && name.size <= 1)
        return is_long || typed.size + name.size == 0;
    return is_long && typed.size == 2 && name.size == 2 &&
           same_letter(typed.data[0], name.data[1]) && same_letter(typed.data[1], name.data[0]);
}

struct typo_search {
    struct hints *hints;
    struct text typed;
    struct text meant;
};

static bool consider(struct text name, void *context)
{
    struct typo_search *search = context;
    if (is_one_typo_away(search->typed, name))
        search->meant = name;
    return search->meant.data || ++search->hints->names_compared > MOST_NAMES_COMPARED;
}

static const char *cure_for_unset(struct hints *hints, const struct scope *scope, struct text typed)
{
    const char *name = text_label(typed);
    const struct request *request = scope->request;
    if (request->settings.no_env && environment_get(&request->surroundings.environment, typed))
        return "it is in the environment, but --no-env is in force: drop that, or use a .env";
    if (table_get(&scope->inputs->project_scope.by_name, typed))
        return format("the project's .env serves only the project file's servers: add %s=... to %s",
                      name, scope->inputs->last_env_path);

    struct typo_search search = {hints, typed};
    /* As in ${process.env.TOKEN} and ${secrets.TOKEN}. */
    const char *dot = memrchr(typed.data, '.', typed.size);
    if (dot)
        search.typed = text_between(dot + 1, text_end(typed));
    scope_find_name(scope, consider, &search);
    const char *add = format("add %s=... to %s", name, scope->inputs->last_env_path);
    return search.meant.data
               ? format("did you mean ${%s}? If not, %s", text_label(search.meant), add)
               : add;
}

/* A bridge such as mcp-remote expands these itself, from its own environment. */
static bool is_left_to_server(const struct site *site, struct text name)
{
    const struct place *place = site->place;
    const bool is_in_env = place->parent && text_is(place_key(place->parent), "env");
    if (is_in_env && text_equals(place_key(place), name))
        return false;
    return table_get(site->own_env, name) != NULL;
}

static void report_unset(struct hints *hints, const struct site *site,
                         const struct token *reference, const struct binding *binding)
{
    if (is_left_to_server(site, reference->name))
        return;
    hints->findings->fails_strict = true;
    if (is_new(hints, site, "unset", binding->name))
        findings_add(hints->findings,
                     hint(site, "unset",
                          format("%s is not set, and stays as written", reference_label(reference)),
                          cure_for_unset(hints, site->scope, binding->name)));
}

static const char *whereabouts(const struct binding *binding)
{
    return binding->at.file ? position_label(binding->at) : "the environment";
}

static bool is_padded(struct text value)
{
    const bool is_one_line = !memchr(value.data, '\n', text_trim(value).size);
    return is_one_line && text_trim(value).size < value.size;
}

static void check_secret(struct hints *hints, const struct site *site,
                         const struct binding *binding)
{
    const struct text value = binding->value;
    const bool is_curly = text_starts_with(value, "\u201c") || text_starts_with(value, "\u2018");
    if ((!is_padded(value) && !is_curly) || !is_new(hints, site, "padded", binding->name))
        return;
    findings_add(hints->findings,
                 hint(site, "padded-secret",
                      format("the value of %s has %s around it", text_label(binding->name),
                             is_curly ? "curly quotes" : "spaces or a line break"),
                      format("remove them in %s", whereabouts(binding))));
}

static void check_workspace(struct hints *hints, const struct site *site)
{
    const struct workspace workspace = site->scope->inputs->workspace;
    if (workspace.step != WORKSPACE_FROM_PROCESS)
        return;
    const char *home = environment_home(&site->scope->request->surroundings.environment);
    const bool is_root = strcmp(workspace.path, "/") == 0;
    if ((is_root || strcmp(path_join(workspace.path, ""), path_join(home, "")) == 0) &&
        is_new(hints, site, "workspace", text_of("")))
        findings_add(hints->findings,
                     hint(site, "broad-workspace",
                          format("the workspace is %s, only because a process started there",
                                 is_root ? "/" : "your whole home"),
                          site->scope->request->session_id
                              ? "write the project's folder to the session's cwd file"
                              : "cd to the project's folder first, or pass --cwd"));
}

void hints_check_reference(struct hints *hints, const struct site *site,
                           const struct token *reference, const struct binding *binding)
{
    if (binding->origin == ORIGIN_UNSET)
        report_unset(hints, site, reference, binding);
    else if (binding->origin == ORIGIN_WORKSPACE)
        check_workspace(hints, site);
    else if (origin_is_secret(binding->origin))
        check_secret(hints, site, binding);
    else if (binding->origin == ORIGIN_NOT_UTF8 && is_new(hints, site, "utf8", binding->name))
        findings_add(hints->findings,
                     hint(site, "not-utf8",
                          format("%s stays as written, because its value is not UTF-8",
                                 reference_label(reference)),
                          binding->at.file ? format("save %s as UTF-8", whereabouts(binding))
                                           : "give it a UTF-8 value"));
}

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
    return binding_of(scope, &(struct token){TOKEN_NAME, .name = name}).origin != ORIGIN_UNSET;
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
    if (name.size == 0 || !is_closed || is_left_to_server(site, name))
        return false;
    const bool is_known = is_set(site->scope, name);
    const bool stands_alone =
        is_whole && text.size == 0 && text_span(name, ASCII_UPPER "_") == name.size;
    if (!is_known && !stands_alone && !form->is_unmistakable)
        return false;
    const char *shown = is_known ? text_label(name) : "NAME";
    if (is_new(hints, site, form->open, name))
        findings_add(hints->findings,
                     hint(site, "lookalike",
                          format("%s%s%s is not a reference, and stays as written", form->open,
                                 shown, form->close ? form->close : ""),
                          format("write ${%s}, unless the server expands it itself", shown)));
    return true;
}

static void check_tilde(struct hints *hints, const struct site *site)
{
    const struct text text = site->string->text;
    if ((text_is(text, "~") || text_starts_with(text, "~/") || text_contains(text, "=~/")) &&
        is_new(hints, site, "~", text_of("")))
        findings_add(hints->findings,
                     hint(site, "lookalike", "~ is not expanded",
                          "write ${userHome}, unless the server expands ~ itself"));
}

void hints_check_text(struct hints *hints, const struct site *site)
{
    check_tilde(hints, site);
    struct text rest = site->string->text;
    while (rest.size > 0) {
        rest = text_after(rest, text_span_until(rest, "${%"));
        const struct text from_here = rest;
        struct token token;
        if (rest.size == 0 || reference_scan(&rest, site->scope->server->dialect, &token) < 0)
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
