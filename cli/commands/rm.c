#include "cli/commands/table.h"
#include "cli/edit/config_edit.h"
#include "cli/edit/names.h"
#include "core/base/path.h"

static enum exit_status explain_absence(const struct home *home, const char *name)
{
    const struct server *server = server_named(home->result, name);
    if (!server)
        return STATUS_FAILED;
    const struct source *source = server->entry->source;
    const char *cure = format("edit that file, or run: mcpconf disable%s %s",
                              source->is_project ? " --here" : "", path_quoted(name));
    if (source->is_of_rule)
        cure = "run this with --here, in the folder of that rule";
    else if (source->is_own && strcmp(source->path, home->own->path) == 0)
        cure = "run this without --here, or use `mcpconf disable --here`";
    return complain("\"%s\" comes from %s; %s", name, position_label(server->entry->at), cure);
}

enum exit_status command_rm(const struct invocation *invocation)
{
    const char *name = invocation->arguments.items[0];
    struct home home;
    if (!home_open(invocation, HOME_FOR_HERE | HOME_TO_EDIT, &home))
        return STATUS_FAILED;
    const bool is_here = invocation->given & FLAG_HERE;
    struct saved_file *file = is_here ? home.main : home.own;
    const char *const whole_path[] = {"folders", home_rule_key(&home, home_here(&home)),
                                      "mcp_servers", name, NULL};
    const char *const *path = whole_path + (is_here ? 0 : 2);
    const struct member *entry = edit_find(edit_root(file), path);
    /* Removing a mere switch would bring the server back. */
    if (!entry || (entry->value->members.count == 1 && node_get(entry->value, "enabled")))
        return explain_absence(&home, name);
    edit_remove_and_prune(file, path);
    if (home_save(&home) != STATUS_OK)
        return STATUS_FAILED;
    say("Removed \"%s\" from %s. Any secret of its stays; see `mcpconf secret ls`.", name,
        home_label(&home, file->path));
    return STATUS_OK;
}
