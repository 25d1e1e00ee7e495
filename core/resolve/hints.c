#include "core/resolve/hints.h"

#include "core/base/path.h"

/* Whether a hint about this name is still to be given. Past the limit it is only counted. */
static bool is_due(const struct site *site, enum finding_kind kind, struct text name)
{
    if (findings_are_full(site->scope->findings, LEVEL_WARNING)) {
        findings_add(site->scope->findings, (struct finding){kind});
        return false;
    }
    const struct text key = text_of(
        format("%p %s %s", (const void *)site->scope->entry, finding_code(kind), text_label(name)));
    const bool is_new = !table_get(&site->hints->given, key);
    table_put(&site->hints->given, key, site->hints);
    return is_new;
}

static void add_hint(const struct site *site, enum finding_kind kind, const char *message,
                     const char *cure)
{
    entry_report(site->scope->findings, site->scope->entry, site->string->line, kind,
                 format("in %s, %s", place_label(site->place), message), cure);
}

static void hint_once(const struct site *site, struct text name, enum finding_kind kind,
                      const char *message, const char *cure)
{
    if (is_due(site, kind, name))
        add_hint(site, kind, message, cure);
}

static const char *lookup_location(const struct lookup *lookup)
{
    return lookup->at.file ? position_label(lookup->at) : "the environment";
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

static const char *cure_for_unset(const struct site *site, struct text typed)
{
    const struct scope *scope = site->scope;
    const struct inputs *inputs = scope->inputs;
    if (scope->request->settings.no_env &&
        environment_get(&scope->request->process.environment, typed))
        return "it is in the environment, but --no-env is in force: drop that, or use a .env";
    const char *name = text_label(typed);
    const char *add = inputs->names_store ? cure_by_setup(name, inputs->profile.name)
                                          : format("add %s=... to %s", name, inputs->last_env_path);
    if (table_get(&inputs->project_scope.by_name, typed))
        return format("the project's .env serves only the project file's servers: %s", add);

    /* The name may have a prefix, as in ${process.env.TOKEN} and ${secrets.TOKEN}. */
    while (text_contains(typed, "."))
        text_take_until(&typed, '.');
    const struct text meant = scope_name_near(scope, typed, &site->hints->names_compared);
    return format("%s%s%s",
                  meant.data ? format("did you mean ${%s}? If not, ", text_label(meant)) : "", add,
                  about_unread_secrets(scope));
}

bool site_leaves_to_server(const struct site *site, struct text name)
{
    const struct place *place = site->place;
    const bool is_in_env = place->parent && text_is(place_key(place->parent), "env");
    return !(is_in_env && text_equals(place_key(place), name)) && table_get(site->own_env, name);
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
    return is_one_of(text_label(key),
                     NAMES("cwd", "envFile", "ssl_verify", "client_cert", "client_key")) ||
           ((site->scope->entry->dialect->syntax & SYNTAX_TILDE) &&
            (text_is(key, "command") || text_is(key, "args")));
}

static void report_unset(const struct site *site, const struct token *reference,
                         const struct lookup *lookup)
{
    const bool is_optional = site->string->is_optional;
    const enum finding_kind kind = is_optional ? FINDING_UNSET_OPTIONAL : FINDING_UNSET;
    if (site_leaves_to_server(site, reference->name) || !is_due(site, kind, lookup->name))
        return;
    const char *label = reference_label(reference);
    const struct fault fault = lookup->fault;
    const char *message = fault.cause ? format("%s stays as written: %s", label, fault.cause)
                          : is_optional
                              ? format("%s is not set, and is left out", text_label(lookup->name))
                              : format("%s is not set, and stays as written", label);
    add_hint(site, kind, message, fault.cause ? fault.cure : cure_for_unset(site, lookup->name));
}

static const struct scheme {
    const char *prefix;
    /* If this is the server's command, it resolves such an address itself. */
    const char *program;
} schemes[] = {
    {"op://", "op"},
    {"pass://", "pass-cli"},
    {"keyring://"},
    {"sops://"},
    {"bw://"},
    {"bws://", "bws"},
    {"keeper://", "ksm"},
    {"vault://"},
    {"ref+vault://", "vals"},
    {"doppler://"},
    {"infisical://"},
    {"dl://", "dcli"},
    {"encrypted:", "dotenvx"},
    {"ENC[AES256_GCM,", "sops"},
};

/* Warns of a manager's address in a secret's place. `name` is empty for the string's own text. */
static void check_address(const struct site *site, struct text value, struct text name)
{
    const struct node *entry = site->scope->entry->node;
    text_skip(&value, "Bearer ");
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        if (!text_starts_with(value, scheme->prefix))
            continue;
        const char *command = text_string(node_text(node_get(entry, "command")));
        if (scheme->program && (text_is(path_basename(command), scheme->program) ||
                                node_lists(node_get(entry, "args"), text_of(scheme->program))))
            return;
        hint_once(site, name.size ? name : place_key(site->place), FINDING_MANAGER_ADDRESS,
                  format("%s starts with %s, and would be served in place of the secret",
                         name.size ? format("the value of %s", text_label(name)) : "this",
                         scheme->prefix),
                  "use a reference, and give it the address: mcpconf secret link NAME ADDRESS");
    }
}

static void check_secret(const struct site *site, const struct lookup *lookup)
{
    const struct text name = lookup->name, value = lookup->value, trimmed = text_trim(value);
    check_address(site, trimmed, name);
    if (trimmed.size == 0 &&
        (name_is_secret(name, SUSPECT_WIDELY) || place_suggests_secret(site->place)))
        hint_once(site, name, FINDING_BLANK_SECRET, format("%s is blank", text_label(name)),
                  format("give it its value in %s, or write ${%s:-} if it may be blank",
                         lookup_location(lookup), text_label(name)));
    if (lookup->at.file && text_starts_with(value, "# "))
        hint_once(
            site, name, FINDING_PADDED_SECRET,
            format("the value of %s looks like a comment, but counts as a value", text_label(name)),
            format("put a value or \"\" before the # in %s", lookup_location(lookup)));
    const bool is_curly = text_starts_with(value, "\u201c") || text_starts_with(value, "\u2018");
    if (is_curly || (trimmed.size < value.size && !memchr(value.data, '\n', trimmed.size)))
        hint_once(site, name, FINDING_PADDED_SECRET,
                  format("the value of %s has %s around it", text_label(name),
                         is_curly ? "curly quotes" : "spaces or a line break"),
                  format("remove them in %s", lookup_location(lookup)));
}

static void check_workspace(const struct site *site)
{
    const struct workspace workspace = site->scope->inputs->workspace;
    if (workspace.step != WORKSPACE_FROM_PROCESS)
        return;
    const char *home = scope_user_home(site->scope);
    const bool is_root = strcmp(workspace.path, "/") == 0;
    if (is_root || strcmp(path_join(workspace.path, ""), path_join(home, "")) == 0)
        hint_once(site, text_of(""), FINDING_BROAD_WORKSPACE,
                  format("the workspace is %s, only because a process started there",
                         is_root ? "/" : "your whole home"),
                  site->scope->request->session_id
                      ? "write the project's folder to the session's cwd file"
                      : "cd to the project's folder first, or pass --cwd");
}

void hints_check_reference(const struct site *site, const struct token *reference,
                           const struct lookup *lookup)
{
    if (lookup->origin == ORIGIN_UNSET)
        report_unset(site, reference, lookup);
    else if (lookup->origin == ORIGIN_WORKSPACE)
        check_workspace(site);
    else if (lookup->origin == ORIGIN_EDITOR)
        hint_once(site, reference->name, FINDING_EDITOR_REFERENCE,
                  format("only an editor can answer %s, so it stays as written",
                         reference_label(reference)),
                  "write the value, or ${NAME} with NAME in your .env");
    else if (origin_is_secret(lookup->origin) && lookup->origin != ORIGIN_UNFETCHED)
        check_secret(site, lookup);
    else if (lookup->origin == ORIGIN_NOT_UTF8 && is_due(site, FINDING_NOT_UTF8, lookup->name))
        add_hint(site, FINDING_NOT_UTF8,
                 format("%s stays as written, because its value is not UTF-8",
                        reference_label(reference)),
                 lookup->at.file ? format("save %s as UTF-8", lookup_location(lookup))
                                 : "give it a UTF-8 value");
}

/* Other programs' ways to write a reference. */
static const struct lookalike {
    const char *open;
    const char *close;
    bool is_unmistakable; /* It is reported even if it names nothing that is set. */
} lookalikes[] = {
    {"${{", "}}", true}, {"${ENV:", "}", true}, {"{env:", "}", true},
    {"$env:", "", true}, {"{{", "}}", false},   {"{", "}", false},
    {"%", "%", false},   {"${", NULL, false},   {"$", "", false},
};

/* A name is quoted only if it is set, since "$word" may as well be part of a password. */
static bool check_lookalike(const struct site *site, struct text text, const struct lookalike *form)
{
    const char *start = text.data;
    if (!text_skip(&text, form->open))
        return false;
    const struct text name = {text.data, text_span(text, ASCII_WORD)};
    text = text_after(text, name.size);
    const bool is_closed = form->close ? text_skip(&text, form->close) : text.size == 0;
    if (name.size == 0 || !is_closed || site_leaves_to_server(site, name))
        return false;
    const struct token reference = {TOKEN_NAME, .name = name};
    const bool is_known = lookup_reference(site->scope, &reference).origin != ORIGIN_UNSET;
    const bool stands_alone = start == site->string->text.data && text.size == 0 &&
                              text_span(name, ASCII_UPPER "_") == name.size;
    if (!is_known && !stands_alone && !form->is_unmistakable)
        return false;
    const char *shown = is_known ? text_label(name) : "NAME";
    if (is_due(site, FINDING_LOOKALIKE, text_between(start, text_end(name))))
        add_hint(site, FINDING_LOOKALIKE,
                 format("%s%s%s is not a reference, and stays as written", form->open, shown,
                        form->close ? form->close : ""),
                 format("write ${%s}, unless the server expands it itself", shown));
    return true;
}

static void check_lookalikes(const struct site *site)
{
    for (struct text rest = site->string->text; rest.size > 0;) {
        text_take_before(&rest, "${%");
        const struct text from_here = rest;
        struct token token;
        if (rest.size == 0 ||
            reference_scan(&rest, site->scope->entry->dialect->syntax, &token) < 0)
            return;
        if (token.kind != TOKEN_TEXT || text_starts_with(from_here, "$${"))
            continue;
        size_t i = 0;
        while (i < COUNT_OF(lookalikes) && !check_lookalike(site, from_here, &lookalikes[i]))
            i++;
        const size_t sign =
            text_starts_with(from_here, "${") || text_starts_with(from_here, "$$") ? 2 : 1;
        rest = text_after(from_here, i < COUNT_OF(lookalikes) ? strlen(lookalikes[i].open) : sign);
    }
}

void hints_check_text(const struct site *site)
{
    const struct entry *entry = site->scope->entry;
    const struct text text = site->string->text, key = place_key(site->place);
    const struct text trimmed = text_trim(text);
    check_address(site, trimmed, text_of(""));
    if ((trimmed.size == 0 || text_is(trimmed, "Bearer")) && name_is_secret(key, SUSPECT_SURELY))
        hint_once(site, key, FINDING_BLANK_SECRET, "the secret is left blank",
                  "write ${NAME} with NAME in your .env, or remove the key");
    if ((entry->dialect->syntax & SYNTAX_COMMANDS) && text_contains(text, "$("))
        hint_once(site, key, FINDING_EDITOR_REFERENCE,
                  "$(...) stays as written: a source never makes mcpconf run a command",
                  "write ${NAME}, and give NAME a command under secrets in mcpconf.yaml");
    const struct text path = text_after(text, site_starts_at_home(site));
    if (text_is(path, "~") || text_starts_with(path, "~/") || text_contains(path, "=~/"))
        hint_once(site, text_of("~"), FINDING_LOOKALIKE, "~ is not expanded",
                  "write ${userHome}, unless the server expands ~ itself");
    if (text_contains(text, "\u00a0"))
        hint_once(site, text_of(" "), FINDING_LOOKALIKE,
                  "there is a no-break space, as web pages have",
                  "retype it, if a plain space is meant");
    /* Cursor splits such a command at its spaces; other clients look for a program of that name. */
    const size_t program_size = text_span(text, ASCII_WORD "-");
    if (site->string == node_get(entry->node, "command") && !node_get(entry->node, "args") &&
        program_size > 0 && text_starts_with(text_after(text, program_size), " "))
        add_hint(site, FINDING_LOOKALIKE, "the whole line is taken for the program's name",
                 "keep its first word, and list the others under args");
    check_lookalikes(site);
}
