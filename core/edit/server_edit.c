#include "core/edit/server_edit.h"

#include <stdlib.h>

#include "core/base/json.h"
#include "core/base/spelling.h"

struct entry_target entry_target(const struct config_edit *config, const char *rule,
                                 const char *name)
{
    const char *const *servers =
        rule ? NAMES("folders", rule, "mcp_servers") : NAMES("mcp_servers");
    return (struct entry_target){rule ? config->main : config->own, key_path_below(servers, name)};
}

const char *const *target_path(struct entry_target target, const char *key)
{
    return key_path_along(target.path, key);
}

static bool starts_server(const struct node *keys)
{
    return node_get(keys, "command") || node_get(keys, "url");
}

const struct entry *layer_of_rule(const struct entry *entry)
{
    const struct entry *last = NULL;
    for (; entry; entry = entry->change)
        if (entry->source->is_of_rule &&
            (starts_server(entry->node) || node_get(entry->node, "env")))
            last = entry;
    return last;
}

/* Merges the layers that the user has written for an entry, with or without folder rules. */
static json_t *merged_layers(const struct entry *entry, bool with_rules)
{
    json_t *whole = json_object();
    for (; entry; entry = entry->change)
        if (!entry->source->is_project && !entry->source->is_switches &&
            (with_rules || !entry->source->is_of_rule))
            json_object_update_recursive(whole, node_to_json(entry->node, NULL, NULL));
    return whole;
}

void setting_put(const struct config_edit *config, const char *rule, const struct entry *entry,
                 const char *setting, const char *value)
{
    const struct entry_target target = entry_target(config, rule, text_string(entry->name));
    const struct node *written = node_or_empty(edit_intended(target.file, target.path));
    struct text rest = text_of(setting);
    const char *key = text_string(text_take_before(&rest, ".["));
    if (strcmp(key, "env") == 0) {
        key = node_get(written, "environment") ? "environment" : key;
    } else if (!starts_server(written)) {
        json_t *whole = merged_layers(entry, rule);
        json_object_update_recursive(whole, node_to_json(written, NULL, NULL));
        edit_put(target.file, target.path, whole);
    }
    const char *const *path = key_path_below(target.path, key);
    if (text_skip(&rest, "[")) {
        json_t *args = node_to_json(node_or_empty(edit_intended(target.file, path)), NULL, NULL);
        json_array_set(args, strtoul(rest.data, NULL, 10), json_string(value));
        edit_put(target.file, path, args);
    } else {
        edit_put(target.file, text_skip(&rest, ".") ? key_path_below(path, rest.data) : path,
                 json_string(value));
    }
}

struct marked_text setting_marked(struct text value, unsigned syntax, const struct place *place)
{
    struct marked_text marked = {0};
    struct token token;
    for (const char *start = value.data; value.size > 0; start = value.data) {
        if (reference_scan(&value, syntax, &token) < 0)
            return (struct marked_text){0};
        marked_text_add(&marked, text_between(start, value.data),
                        token.kind == TOKEN_TEXT ? EXPOSURE_UNDECIDED : EXPOSURE_SHOWN);
    }
    literals_mark_secrets(&marked, place, SUSPECT_NARROWLY);
    return marked;
}

bool setting_is_secret(const char *label, const char *value)
{
    const struct marked_text marked = setting_marked(text_of(value), own_dialect.syntax, NULL);
    return !text_is(marked_text_shown(&marked), value) ||
           (value[0] && variable_is_secret(text_of(label)) && !value_is_harmless(text_of(value)) &&
            !patterns_match(NAMES("${*}", "bearer ${*}"), text_of(value)));
}

/* Whether only this setting refers to the name, or else nothing does and it has no value. */
static bool is_free_for(const struct config_edit *config, const struct server *server,
                        const char *setting, const char *name)
{
    bool is_used = false;
    FOR_EACH(user, &config->result->servers)
        FOR_EACH(use, &user->uses) {
            if (strcmp(use->name, name) == 0 &&
                (user != server || strcmp(use->field, setting) != 0))
                return false;
            is_used |= strcmp(use->name, name) == 0;
        }
    return is_used || !secret_is_stored(config, name);
}

/* A variable that is nothing but a reference keeps that name. Any other takes its own. */
static const char *name_for_variable(const struct config_edit *config, const struct server *server,
                                     const char *setting, const char *variable)
{
    const struct text written = node_text(node_get(node_get(server->entry->node, "env"), variable));
    FOR_EACH(use, &server->uses)
        if (strcmp(use->field, setting) == 0 && text_is(written, use->written) &&
            !use->name[strspn(use->name, ASCII_WORD)] &&
            (use->is_missing || secret_is_stored(config, use->name)))
            return use->name;
    return variable;
}

const char *setting_secret_name(const struct config_edit *config, const char *rule,
                                const struct server *server, const char *setting, const char *label)
{
    const char *purpose = strchr(label, '[') ? "SECRET" : label + strspn(label, "-");
    const char *prefixed =
        reference_as_variable(text_of(format("%s_%s", server->entry->label, purpose))).data;
    if (rule)
        return secret_name_in_folder(rule, prefixed);
    const bool is_variable = starts_with(setting, "env.") && !label[strspn(label, ASCII_WORD)];
    const char *name = is_variable ? name_for_variable(config, server, setting, label) : prefixed;
    for (unsigned number = 1; !is_free_for(config, server, setting, name); number++)
        name = number == 1 ? prefixed : format("%s_%u", prefixed, number);
    return name;
}
