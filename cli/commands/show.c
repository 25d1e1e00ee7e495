#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/recipients.h"
#include "core/views/written.h"

static struct {
    bool json;
} options;

static json_t *mask_scalar(void *entry, const struct node *scalar, const struct place *place)
{
    const struct text shown = written_masked(entry, scalar->text, place);
    return text_equals(shown, scalar->text) ? node_to_json(scalar, NULL, NULL)
                                            : json_from_text(shown);
}

static json_t *describe_layer(const struct entry *layer)
{
    struct entry masking = *layer;
    /* A malformed entry may be a bare value, which has no key to judge it by. */
    json_t *written = layer->written->kind == NODE_MAP
                          ? node_to_json(layer->written, mask_scalar, &masking)
                          : json_null();
    return json_pack("{so si so}", "source", json_from_label(layer->at.file), "line",
                     (int)layer->at.line, "written", written);
}

static json_t *describe(const struct result *result, const struct server *server)
{
    json_t *shown = json_pack("{so ss so}", "name", json_from_text(server->entry->name), "status",
                              server_status_name(server->status), "profile",
                              json_from_label(result->inputs.profile.name));
    json_object_update(shown, describe_layer(server->entry));
    json_t *changes = json_array();
    for (const struct entry *change = server->entry->change; change; change = change->change)
        json_array_append(changes, describe_layer(change));
    json_object_update(shown, json_pack("{so so? so}", "changes", changes, "resolved",
                                        value_print(server->fields, POLICY_MASK), "clients",
                                        recipients_of(server->entry)));
    return shown;
}

static void print_members(json_t *map, int indent)
{
    const char *key;
    json_t *value;
    json_object_foreach(map, key, value)
        if (json_object_size(value) > 0) {
            say("%*s%s:", indent, "", key);
            print_members(value, indent + 2);
        } else {
            say("%*s%s: %s", indent, "", key, json_line(value));
        }
}

static void print_layer(const char *heading, const json_t *layer, const char *user_home)
{
    puts("");
    say("%s %s:%d", heading, path_with_tilde(json_member_string(layer, "source"), user_home),
        (int)json_integer_value(json_object_get(layer, "line")));
    print_members(json_object_get(layer, "written"), 2);
}

static void print_for_reader(const json_t *shown, const char *user_home)
{
    const char *status = json_member_string(shown, "status");
    say("%s is %s in the profile %s. Clients: %s", json_member_string(shown, "name"),
        strcmp(status, "served") == 0 ? "enabled" : status, json_member_string(shown, "profile"),
        recipients_label(json_object_get(shown, "clients"), json_member_string(shown, "name")));
    print_layer("As written in", shown, user_home);
    size_t index;
    const json_t *change;
    json_array_foreach(json_object_get(shown, "changes"), index, change)
        print_layer("Changed by", change, user_home);
    if (json_is_object(json_object_get(shown, "resolved")))
        puts("\nAs resolved here, with secrets masked");
    print_members(json_object_get(shown, "resolved"), 2);
}

static void report_findings(const struct result *result, const struct server *server)
{
    struct result only_these = *result;
    only_these.findings = (struct findings){.unlisted = 0};
    FOR_EACH(finding, &result->findings.listed[LEVEL_WARNING])
        if (finding->server && strcmp(finding->server, server->entry->label) == 0)
            findings_add(&only_these.findings, *finding);
    fflush(stdout);
    report_problems(query_problems(&(struct query){.result = &only_these}), NULL);
}

static enum exit_status command_show(const struct invocation *invocation)
{
    const struct result *result = query_resolve_readable(invocation);
    const struct server *server =
        result ? server_named(result, invocation->arguments.items[0]) : NULL;
    if (!server)
        return STATUS_FAILED;
    if (options.json)
        print_json(describe(result, server));
    else
        print_for_reader(describe(result, server),
                         environment_home(&invocation->process.environment));
    report_findings(result, server);
    return STATUS_OK;
}

static const struct flag flags[] = {QUERY_FLAGS, {"json", .on = &options.json}, {0}};

const struct command show_command = {
    .name = "show",
    .synopsis = "NAME [--json] [--session ID] [--cwd DIR] [INPUTS]",
    .summary = "show one server as written and as resolved, with secrets masked",
    .run = command_show,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
};
