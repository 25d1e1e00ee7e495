#include "cli/commands/command_table.h"
#include "cli/query.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/explanation.h"

static struct {
    bool json;
} options;

static json_t *mask_scalar(void *entry, const struct node *scalar, const struct place *place)
{
    const struct text shown = written_masked(entry, scalar->text, place);
    return text_equals(shown, scalar->text) ? node_to_json(scalar, NULL, NULL)
                                            : json_from_text(shown);
}

/* A malformed entry may be a bare value, which has no key to judge it by, and so is not shown. */
static json_t *masked_layer(struct entry layer)
{
    return layer.written->kind == NODE_MAP ? node_to_json(layer.written, mask_scalar, &layer)
                                           : json_null();
}

static json_t *describe_layer(const struct entry *layer)
{
    return json_pack("{so si so}", "source", json_from_label(layer->at.file), "line",
                     (int)layer->at.line, "written", masked_layer(*layer));
}

static void print_as_json(const struct server *server, const char *profile)
{
    json_t *shown = json_pack("{so ss ss}", "name", json_from_text(server->entry->name), "status",
                              server_status_name(server->status), "profile", profile);
    json_object_update(shown, describe_layer(server->entry));
    json_t *changes = json_member_or_new(shown, "changes", json_array);
    for (const struct entry *change = server->entry->change; change; change = change->change)
        json_array_append(changes, describe_layer(change));
    json_object_set(shown, "resolved",
                    server->fields ? value_print(server->fields, POLICY_MASK) : json_null());
    json_object_set(shown, "clients", recipients_of(server->entry));
    print_json(shown);
}

static void print_members(const json_t *map, int indent)
{
    FOR_EACH_JSON(member, map)
        if (json_object_size(member.value) > 0) {
            say("%*s%s:", indent, "", member.key);
            print_members(member.value, indent + 2);
        } else {
            say("%*s%s: %s", indent, "", member.key, json_line(member.value));
        }
}

static void print_for_reader(const struct server *server, const char *profile, const char *home)
{
    say("%s is %s in the profile %s. Clients: %s", server->entry->label,
        server->status == SERVER_SERVED ? "enabled" : server_status_name(server->status), profile,
        recipients_label(server->entry));
    for (const struct entry *layer = server->entry; layer; layer = layer->change) {
        puts("");
        say("%s %s:%u", layer == server->entry ? "As written in" : "Changed by",
            path_with_tilde(layer->at.file, home), layer->at.line);
        print_members(masked_layer(*layer), 2);
    }
    if (server->fields)
        puts("\nAs resolved here, with secrets masked");
    print_members(value_print(server->fields, POLICY_MASK), 2);
}

static enum exit_status command_show(const struct invocation *invocation)
{
    const struct result *result = query_resolve_readable(invocation);
    const struct server *server = server_named(result, invocation->arguments.items[0]);
    const char *profile = result->inputs.profile.name;
    if (options.json)
        print_as_json(server, profile);
    else
        print_for_reader(server, profile, environment_home(&invocation->process.environment));
    fflush(stdout);
    struct findings own = {0};
    FOR_EACH(finding, &result->findings.listed[LEVEL_WARNING])
        if (strings_equal(finding->server, server->entry->label))
            findings_add(&own, *finding);
    report_problems(&own, NULL);
    return STATUS_OK;
}

static const struct flag flags[] = {QUERY_FLAGS, {"json", .on = &options.json}, {0}};

const struct command show_command = {
    .name = "show",
    .run = command_show,
    .flags = flags,
    .fewest_arguments = 1,
    .most_arguments = 1,
    .complete = complete_servers,
};
