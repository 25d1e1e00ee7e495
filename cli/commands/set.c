/* `set`: a server's variables in one profile or repository. */
#include "cli/commands/command_table.h"
#include "cli/edit/secrets.h"
#include "cli/query.h"

static struct {
    bool lazy, no_lazy, here;
} options;

/* One NAME=VALUE for one server. */
struct change {
    const struct server *server;
    const char *name, *value;
    const char *setting; /* as in "env.NAME"; NULL if only the name's stored value changes */
};

typedef VECTOR(struct change) change_list;

/* The setting, such as "env.NAME", under which any layer of the entry has the name; or NULL. */
static const char *written_as(const struct entry *entry, const char *name)
{
    for (; entry; entry = entry->change) {
        if (node_get(node_get(entry->node, "env"), name))
            return format("env.%s", name);
        FOR_EACH_MEMBER(header, node_get(entry->node, "headers"))
            if (text_is_any_case(header->key, name))
                return format("headers.%s", text_string(header->key));
    }
    return NULL;
}

static bool refers_to(const struct result *result, const struct server *server, const char *name)
{
    const char *alias = table_get(&result->inputs.aliases, text_of(name));
    FOR_EACH(use, &server->uses)
        if (strcmp(use->name, alias ? alias : name) == 0)
            return true;
    return false;
}

/* Plans NAME=VALUE for that server, or with NULL for each one that has the name. */
static void plan(const struct result *result, const struct server *only, struct text pair,
                 change_list *changes)
{
    const char *name = text_string(text_take_until(&pair, '='));
    const size_t before = changes->count;
    FOR_EACH(server, &result->servers) {
        const struct entry *entry = server->entry;
        const bool is_referred_to = refers_to(result, server, name);
        const char *setting = written_as(entry, name);
        if (only ? server != only : !setting && !is_referred_to)
            continue;
        if (entry->source->is_project && !is_referred_to)
            die("\"%s\" is the project's, and does not refer to %s; change it in %s", entry->label,
                name, position_label(entry->at));
        if (!setting && !is_referred_to && node_get(entry->node, "url"))
            die("\"%s\" is remote, and has no header or reference %s", entry->label, name);
        setting = entry->source->is_project   ? NULL
                  : setting || is_referred_to ? setting
                                              : format("env.%s", name);
        if (setting && !options.here && layer_of_rule(entry))
            die("\"%s\" is this folder's own, from %s; add --here", entry->label,
                position_label(layer_of_rule(entry)->at));
        *VECTOR_ADD(changes) = (struct change){server, name, text_string(pair), setting};
    }
    if (changes->count == before)
        die("no server here has %s; name the server that is to get it", name);
}

/* The first change to an inherited server reviews it, and so lets its other settings through. */
static void tell_what_comes_along(const struct result *result, const struct server *server,
                                  const change_list *changes)
{
    struct table replaced = {0};
    FOR_EACH(change, changes)
        if (change->server == server && change->setting)
            table_put(&replaced, text_of(change->setting), change);
    if (table_first(&replaced) && entry_is_only_inherited(server->entry))
        tell_inherited_settings(result, server->entry, &replaced);
}

static void write_changes(const struct invocation *invocation, const char *rule,
                          const struct server *only, const change_list *changes)
{
    struct config_edit *config = config_open(invocation, CONFIG_TO_ADD);
    string_list done = {0};
    FOR_EACH(change, changes)
        if (change->setting) {
            setting_put(config, rule, change->server->entry, change->setting, change->value);
            string_list_add(&done, format("%s of %s", change->name, change->server->entry->label));
        }
    if (options.lazy || options.no_lazy) {
        const struct entry_target target =
            only ? entry_target(config, rule, text_string(only->entry->name))
                 : (struct entry_target){config->own, (const char *[]){NULL}};
        edit_put(target.file, target_path(target, "lazy"), json_boolean(options.lazy));
        string_list_add(
            &done, format("lazy: %s for %s", options.lazy ? "true" : "false",
                          only ? only->entry->label : "each server with no `lazy` of its own"));
    }
    config_save(config);
    if (done.count > 0)
        say("Set %s in %s.", join(&done, ", "),
            rule ? rule : format("the profile %s", config->profile->name));
}

static enum exit_status command_set(const struct invocation *invocation)
{
    const string_list *words = &invocation->arguments;
    const size_t first = words->count > 0 && !strchr(words->items[0], '=');
    const bool sets_lazy = options.lazy || options.no_lazy;
    bool is_valid = (sets_lazy || words->count > first) && !(options.lazy && options.no_lazy);
    for (size_t i = first; i < words->count; i++) {
        const size_t length = strspn(words->items[i], REFERENCE_NAME_CHARACTERS);
        is_valid &= length > 0 && words->items[i][length] == '=';
    }
    if (!is_valid || (sets_lazy && options.here && first == 0))
        die_of_usage("write it as: set SERVER NAME=VALUE, or set SERVER --lazy");
    struct config_edit *config = config_open(invocation, CONFIG_FOR_HERE | CONFIG_MAKES_PROFILE);
    const struct result *result = config->result;
    const struct server *only = first ? server_named(result, words->items[0]) : NULL;
    if (sets_lazy && only &&
        (only->entry->source->is_project || (only->entry->source->is_of_rule && !options.here)))
        die("\"%s\" is this folder's own; write `lazy` in %s", only->entry->label,
            position_label(only->entry->at));
    change_list changes = {0};
    for (size_t i = first; i < words->count; i++)
        plan(result, only, text_of(words->items[i]), &changes);
    const char *rule = options.here ? config_rule_here(config) : NULL;
    /* Secrets are stored first, each under a lock of its own. Their references take their place. */
    FOR_EACH(change, &changes)
        if (change->setting)
            change->value = setting_text(config, rule, change->server, change->setting,
                                         change->name, change->value);
        else
            secret_store(invocation, NULL, change->name, text_of(change->value),
                         SECRET_TELLS_USERS | (rule ? SECRET_FOR_HERE : 0));
    write_changes(invocation, rule, only, &changes);
    FOR_EACH(server, &result->servers)
        tell_what_comes_along(result, server, &changes);
    return STATUS_OK;
}

static const struct flag flags[] = {
    PROFILE_FLAG,
    {"here", .on = &options.here},
    {"lazy", .on = &options.lazy},
    {"no-lazy", .on = &options.no_lazy},
    {0},
};

const struct command set_command = {
    .name = "set",
    .run = command_set,
    .flags = flags,
    .most_arguments = ANY_NUMBER,
    .complete = complete_servers,
};
