#include "core/resolve/hints.h"

#include <sys/stat.h>

#include "core/base/path.h"
#include "core/parse/decode.h"
#include "core/resolve/placeholders.h"
#include "core/resolve/typos.h"

struct finding hint_at(const struct site *site, const char *code, const char *message,
                       const char *cure)
{
    return entry_finding(site->scope->entry, site->string->line, code,
                         format("in %s, %s", place_label(site->place), message), cure);
}

bool hint_is_new(struct hints *hints, const struct site *site, const char *kind, struct text name)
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

/* Empty unless the workspace has a .env that the user may believe to be read. */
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

static const char *cure_for_unset(struct hints *hints, const struct scope *scope, struct text typed)
{
    const char *name = text_label(typed);
    const struct request *request = scope->request;
    if (request->settings.no_env && environment_get(&request->process.environment, typed))
        return "it is in the environment, but --no-env is in force: drop that, or use a .env";
    if (table_get(&scope->inputs->project_scope.by_name, typed))
        return format("the project's .env serves only the project file's servers: add %s=... to %s",
                      name, scope->inputs->last_env_path);

    const struct text meant = typo_find_meant(scope, typed, &hints->names_compared);
    const char *add = format("add %s=... to %s%s", name, scope->inputs->last_env_path,
                             about_unread_secrets(scope));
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

void hint_strictly(struct hints *hints, const struct site *site, struct text name,
                   struct finding finding)
{
    hints->findings->fails_strict = true;
    if (hint_is_new(hints, site, finding.code, name))
        findings_add(hints->findings, finding);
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

const char *lookup_location(const struct lookup *lookup)
{
    return lookup->at.file ? position_label(lookup->at) : "the environment";
}

static bool is_padded(struct text value)
{
    const bool is_one_line = !memchr(value.data, '\n', text_trim(value).size);
    return is_one_line && text_trim(value).size < value.size;
}

static void check_secret(struct hints *hints, const struct site *site, const struct lookup *lookup)
{
    const struct text value = lookup->value;
    placeholders_check(hints, site, value, lookup);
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
