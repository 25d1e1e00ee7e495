#include "core/resolve/hints.h"

#include <sys/stat.h>

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/config/masking.h"
#include "core/parse/decode.h"

static struct finding hint_at(const struct site *site, const char *code, const char *message,
                              const char *cure)
{
    return entry_finding(site->scope->entry, site->string->line, code,
                         format("in %s, %s", place_label(site->place), message), cure);
}

static bool hint_is_new(struct hints *hints, const struct site *site, const char *kind,
                        struct text name)
{
    if (findings_are_full(hints->findings, LEVEL_WARNING)) {
        hints->findings->unlisted++;
        return false;
    }
    const struct text key =
        text_of(format("%p %s %s", (const void *)site->scope->entry, kind, text_label(name)));
    if (table_get(&hints->given, key))
        return false;
    table_put(&hints->given, key, hints);
    return true;
}

/* Adds a warning that fails `explain --strict`, if it is new. */
static void hint_strictly(struct hints *hints, const struct site *site, struct text name,
                          struct finding finding)
{
    hints->findings->fails_strict = true;
    if (hint_is_new(hints, site, finding.code, name))
        findings_add(hints->findings, finding);
}

static const char *lookup_location(const struct lookup *lookup)
{
    return lookup->at.file ? position_label(lookup->at) : "the environment";
}

enum { MOST_NAMES_COMPARED = 2000000 };

struct typo_search {
    size_t *names_compared;
    struct text typed;
    struct text meant;
};

static bool consider(struct text name, void *context)
{
    struct typo_search *search = context;
    if (is_one_typo_away(search->typed, name))
        search->meant = name;
    return search->meant.data || ++*search->names_compared > MOST_NAMES_COMPARED;
}

static struct text name_meant_by(const struct scope *scope, struct text typed,
                                 size_t *names_compared)
{
    /* As in ${process.env.TOKEN} and ${secrets.TOKEN}. */
    const char *dot = memrchr(typed.data, '.', typed.size);
    struct typo_search search = {.typed = dot ? text_between(dot + 1, text_end(typed)) : typed};
    search.names_compared = names_compared;
    scope_find_name(scope, consider, &search);
    return search.meant;
}

/* The result is empty unless the workspace has a .env that the user may believe to be read. */
static const char *about_unread_secrets(const struct scope *scope)
{
    const struct inputs *inputs = scope->inputs;
    const char *path = path_join(inputs->workspace.path, ".env");
    FOR_EACH(file, &inputs->files)
        if (strcmp(file->path, path) == 0)
            return "";
    struct file found;
    if (files_locate(scope->files, path, &found) < 0 || !S_ISREG(found.mode))
        return "";
    return format("; %s is read only with --env-file, or for a trusted project file", path);
}

static const char *way_to_set(const struct inputs *inputs, const char *name)
{
    return inputs->names_store
               ? format("run: %s", secret_set_in_profile(name, inputs->profile.name))
               : format("add %s=... to %s", name, inputs->last_env_path);
}

static const char *cure_for_unset(struct hints *hints, const struct scope *scope, struct text typed)
{
    const char *name = text_label(typed);
    const struct request *request = scope->request;
    if (request->settings.no_env && environment_get(&request->process.environment, typed))
        return "it is in the environment, but --no-env is in force: drop that, or use a .env";
    if (table_get(&scope->inputs->project_scope.by_name, typed))
        return format("the project's .env serves only the project file's servers: %s",
                      way_to_set(scope->inputs, name));

    const struct text meant = name_meant_by(scope, typed, &hints->names_compared);
    const char *add = format("%s%s", way_to_set(scope->inputs, name), about_unread_secrets(scope));
    return meant.data ? format("did you mean ${%s}? If not, %s", text_label(meant), add) : add;
}

bool site_leaves_to_server(const struct site *site, struct text name)
{
    const struct place *place = site->place;
    const bool is_in_env = place->parent && text_is(place_key(place->parent), "env");
    if (is_in_env && text_equals(place_key(place), name))
        return false;
    return table_get(site->own_env, name) != NULL;
}

bool site_starts_at_home(const struct site *site)
{
    const struct text text = site->string->text;
    if (!text_is(text, "~") && !text_starts_with(text, "~/"))
        return false;
    const struct place *outermost = site->place;
    while (outermost->parent)
        outermost = outermost->parent;
    const struct text key = place_key(outermost);
    return text_is(key, "cwd") || text_is(key, "envFile") ||
           ((site->scope->entry->dialect->syntax & SYNTAX_TILDE) &&
            (text_is(key, "command") || text_is(key, "args")));
}

static void report_unset(struct hints *hints, const struct site *site,
                         const struct token *reference, const struct lookup *lookup)
{
    if (site_leaves_to_server(site, reference->name))
        return;
    hints->findings->fails_strict |= !site->string->is_optional;
    if (!hint_is_new(hints, site, "unset", lookup->name))
        return;
    const char *label = reference_label(reference);
    const struct fault fault = lookup->fault;
    const char *message = fault.cause ? format("%s stays as written: %s", label, fault.cause)
                          : site->string->is_optional
                              ? format("%s is not set, and is left out", text_label(lookup->name))
                              : format("%s is not set, and stays as written", label);
    findings_add(
        hints->findings,
        hint_at(site, "unset", message,
                fault.cause ? fault.cure : cure_for_unset(hints, site->scope, lookup->name)));
}

static void report_editor(struct hints *hints, const struct site *site,
                          const struct token *reference)
{
    hint_strictly(hints, site, reference->name,
                  hint_at(site, "editor-reference",
                          format("only an editor can answer %s, so it stays as written",
                                 reference_label(reference)),
                          "write the value, or ${NAME} with NAME in your .env"));
}

static const struct scheme {
    const char *prefix;
    const char *program; /* which would resolve it, were it the server's command */
} schemes[] = {
    {"op://", "op"},
    {"pass://", "pass-cli"},
    {"keyring://", ""},
    {"sops://", ""},
    {"bw://", ""},
    {"bws://", "bws"},
    {"keeper://", "ksm"},
    {"vault://", ""},
    {"ref+vault://", "vals"},
    {"doppler://", ""},
    {"infisical://", ""},
    {"dl://", "dcli"},
    {"encrypted:", "dotenvx"},
    {"ENC[AES256_GCM,", "sops"},
};

static bool is_started_through(const struct entry *entry, const char *program)
{
    const char *command = text_string(node_text(node_get(entry->node, "command")));
    return program[0] && (text_is(path_basename(command), program) ||
                          node_lists(node_get(entry->node, "args"), text_of(program)));
}

static void check_address(struct hints *hints, const struct site *site, struct text value,
                          const struct lookup *lookup)
{
    value = text_trim(value);
    text_skip(&value, "Bearer ");
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        if (!text_starts_with(value, scheme->prefix) ||
            is_started_through(site->scope->entry, scheme->program))
            continue;
        const char *what = lookup ? format("the value of %s", text_label(lookup->name)) : "this";
        hint_strictly(
            hints, site, lookup ? lookup->name : place_key(site->place),
            hint_at(site, "manager-address",
                    format("%s starts with %s, and would be served in place of the secret", what,
                           scheme->prefix),
                    "use a reference, and give it the address: mcpconf secret link NAME ADDRESS"));
    }
}

static void check_blank(struct hints *hints, const struct site *site, struct text value,
                        const struct lookup *lookup)
{
    value = text_trim(value);
    if (value.size > 0 && (lookup || !text_is(value, "Bearer")))
        return;
    if (lookup &&
        (name_is_secret(lookup->name, SUSPECT_WIDELY) || place_suggests_secret(site->place)))
        hint_strictly(hints, site, lookup->name,
                      hint_at(site, "blank-secret", format("%s is blank", text_label(lookup->name)),
                              format("give it its value in %s, or write ${%s:-} if it may be blank",
                                     lookup_location(lookup), text_label(lookup->name))));
    else if (!lookup && name_is_secret(place_key(site->place), SUSPECT_SURELY))
        hint_strictly(hints, site, place_key(site->place),
                      hint_at(site, "blank-secret", "the secret is left blank",
                              "write ${NAME} with NAME in your .env, or remove the key"));
}

/* The value is a reference's, or with no lookup the string's own text. */
static void check_stand_in(struct hints *hints, const struct site *site, struct text value,
                           const struct lookup *lookup)
{
    check_address(hints, site, value, lookup);
    check_blank(hints, site, value, lookup);
}

static bool is_padded(struct text value)
{
    const bool is_one_line = !memchr(value.data, '\n', text_trim(value).size);
    return is_one_line && text_trim(value).size < value.size;
}

static void check_secret(struct hints *hints, const struct site *site, const struct lookup *lookup)
{
    const struct text value = lookup->value;
    check_stand_in(hints, site, value, lookup);
    if (lookup->at.file && text_starts_with(value, "# ") &&
        hint_is_new(hints, site, "#", lookup->name))
        findings_add(
            hints->findings,
            hint_at(site, "padded-secret",
                    format("the value of %s looks like a comment, but counts as a value",
                           text_label(lookup->name)),
                    format("put a value or \"\" before the # in %s", lookup_location(lookup))));
    const bool is_curly = text_starts_with(value, "\u201c") || text_starts_with(value, "\u2018");
    if ((!is_padded(value) && !is_curly) || !hint_is_new(hints, site, "padded", lookup->name))
        return;
    findings_add(hints->findings,
                 hint_at(site, "padded-secret",
                         format("the value of %s has %s around it", text_label(lookup->name),
                                is_curly ? "curly quotes" : "spaces or a line break"),
                         format("remove them in %s", lookup_location(lookup))));
}

static void check_workspace(struct hints *hints, const struct site *site)
{
    const struct workspace workspace = site->scope->inputs->workspace;
    if (workspace.step != WORKSPACE_FROM_PROCESS)
        return;
    const char *home = environment_home(&site->scope->request->process.environment);
    const bool is_root = strcmp(workspace.path, "/") == 0;
    if ((is_root || strcmp(path_join(workspace.path, ""), path_join(home, "")) == 0) &&
        hint_is_new(hints, site, "workspace", text_of("")))
        findings_add(hints->findings,
                     hint_at(site, "broad-workspace",
                             format("the workspace is %s, only because a process started there",
                                    is_root ? "/" : "your whole home"),
                             site->scope->request->session_id
                                 ? "write the project's folder to the session's cwd file"
                                 : "cd to the project's folder first, or pass --cwd"));
}

void hints_check_reference(struct hints *hints, const struct site *site,
                           const struct token *reference, const struct lookup *lookup)
{
    if (lookup->origin == ORIGIN_UNSET)
        report_unset(hints, site, reference, lookup);
    else if (lookup->origin == ORIGIN_WORKSPACE)
        check_workspace(hints, site);
    else if (lookup->origin == ORIGIN_EDITOR)
        report_editor(hints, site, reference);
    else if (origin_is_secret(lookup->origin) && lookup->origin != ORIGIN_UNFETCHED)
        check_secret(hints, site, lookup);
    else if (lookup->origin == ORIGIN_NOT_UTF8 && hint_is_new(hints, site, "utf8", lookup->name))
        findings_add(hints->findings,
                     hint_at(site, "not-utf8",
                             format("%s stays as written, because its value is not UTF-8",
                                    reference_label(reference)),
                             lookup->at.file ? format("save %s as UTF-8", lookup_location(lookup))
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

void hints_check_text(struct hints *hints, const struct site *site)
{
    check_stand_in(hints, site, site->string->text, NULL);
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
