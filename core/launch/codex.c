/*
 * Codex takes its servers by -c, which it merges key by key with an entry of the same name in any
 * of its files. So on a clash that entry is switched off, and ours gets another name.
 */
#include "core/adapter/client.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/launch/launchers.h"
#include "core/parse/toml_print.h"

const char *codex_home(const struct launch *launch)
{
    return launch_folder(launch, "CODEX_HOME", ".codex");
}

/* NULL if the user names none. */
static const char *own_profile(const struct launch *launch)
{
    const char *name = argv_value(&launch->plan.argv, NAMES("--profile", "-p"));
    return name ? format("%s/%s.config.toml", codex_home(launch), name) : NULL;
}

struct layers {
    json_t *entries; /* all names in Codex's files -> the last entry that has a command or url */
    json_t *paths;   /* those of our names that clash -> a file that has it */
};

/* The user's own entry with no command or url holds approvals, which are meant to be merged. */
static void read_layer(struct launch *launch, const char *path, bool is_users,
                       struct layers *layers)
{
    json_t *file = launch_read(launch, path);
    const char *name;
    json_t *entry;
    json_object_foreach(json_object_get(file, "mcp_servers"), name, entry) {
        const bool is_whole = json_object_get(entry, "command") || json_object_get(entry, "url");
        if (is_whole || !json_object_get(layers->entries, name))
            json_object_set(layers->entries, name, entry);
        if ((is_whole || !is_users) && json_object_get(launch_servers(launch), name))
            json_object_set(layers->paths, name, json_from_label(path));
    }
}

static struct layers read_layers(struct launch *launch)
{
    struct layers layers = {json_object(), json_object()};
    const char *users = path_join(codex_home(launch), "config.toml");
    read_layer(launch, "/etc/codex/config.toml", true, &layers);
    read_layer(launch, users, true, &layers);
    if (own_profile(launch))
        read_layer(launch, own_profile(launch), true, &layers);
    struct file real_users = {users};
    files_locate(&launch->files, codex_home(launch), &real_users);
    const string_list folders = launch_folders_upward(launch, UP_TO_ROOT);
    for (size_t i = folders.count; i-- > 0;)
        if (strcmp(path_join(folders.items[i], ".codex"), real_users.path) != 0)
            read_layer(launch, path_join(folders.items[i], ".codex/config.toml"), false, &layers);
    return layers;
}

/* Gives what switches the others off. Each must be whole, as Codex may not trust its file. */
static json_t *step_aside_from_clashes(struct launch *launch)
{
    const struct layers layers = read_layers(launch);
    json_t *switches = json_object();
    const char *name;
    json_t *path;
    json_object_foreach(layers.paths, name, path) {
        const bool is_remote = json_object_get(json_object_get(layers.entries, name), "url");
        json_object_set(switches, name,
                        json_pack("{sb ss}", "enabled", false, is_remote ? "url" : "command",
                                  is_remote ? "http://off.invalid" : "false"));
        const bool is_same = launch_comes_from(launch, name, json_string_value(path));
        const char *new_name = launch_rename(launch, name, layers.entries);
        if (!is_same)
            launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s is switched off", name,
                          new_name, json_string_value(path));
    }
    return switches;
}

/* The only other way in is a profile. Codex takes one, and saves its settings there. */
static void give_by_profile(struct launch *launch, json_t *exposed)
{
    struct buffer profile = {0};
    struct file own;
    if (own_profile(launch) && files_read(&launch->files, own_profile(launch), &own) == 0)
        buffer_add(&profile, own.content);
    buffer_add_char(&profile, '\n');
    struct text servers = text_of("");
    client_print(launch->client, json_pack("{sO}", "mcp_servers", exposed), &servers);
    buffer_add(&profile, servers);

    struct launch_plan *plan = &launch->plan;
    plan->link = format("%s/%s.config.toml", codex_home(launch), launch->tag);
    plan->link_target = launch_add_file(launch, "codex.toml", buffer_text(&profile));
    argv_remove(&plan->argv, NAMES("--profile", "-p"));
    argv_prepend(&plan->argv, format("--profile=%s", launch->tag));
    launch_remark(
        launch,
        "\"%s\" has a secret that no helper can give, so Codex gets a read-only profile and cannot "
        "save "
        "trust or settings; save those once with MCPCONF_OFF=1, or move the secret into a header",
        json_object_iter_key(json_object_iter(exposed)));
}

static bool takes_profile(const struct launch *launch)
{
    const string_list plain =
        argv_positional(&launch->plan.argv, launch->client->launcher.value_flags);
    if (plain.count > 1 && strcmp(plain.items[0], "debug") == 0)
        return strcmp(plain.items[1], "prompt-input") == 0;
    return plain.count == 0 ||
           !is_one_of(plain.items[0],
                      NAMES("agents", "app", "app-server", "doctor", "exec-server", "mcp-server"));
}

void plan_codex(struct launch *launch)
{
    json_t *given = step_aside_from_clashes(launch);
    json_t *exposed = json_object();
    const char *name;
    json_t *entry;
    json_object_foreach(launch_servers(launch), name, entry)
        if (!launch_exposes(launch, name))
            json_object_set(given, name, entry);
        else if (takes_profile(launch))
            json_object_set(exposed, name, entry);
        else
            launch_remark(launch, "\"%s\" is left out: its secret would be on the command line",
                          name);
    if (json_object_size(exposed) > 0)
        give_by_profile(launch, exposed);
    /* One flag each, as a word has a limit. A dot would split a key, so those names share a table.
     */
    json_t *dotted = json_object();
    json_object_foreach(given, name, entry)
        if (strchr(name, '.'))
            json_object_set(dotted, name, entry);
        else
            argv_prepend(&launch->plan.argv,
                         format("--config=mcp_servers.%s=%s", name, toml_value(entry)));
    if (json_object_size(dotted) > 0)
        argv_prepend(&launch->plan.argv, format("--config=mcp_servers=%s", toml_value(dotted)));
}
