#include "core/clients/launch.h"

#include <errno.h>

#include "core/base/path.h"
#include "core/parse/document.h"

void argv_prepend(string_list *argv, const char *argument)
{
    string_list longer = string_list_of(NAMES(argv->items[0], argument));
    string_list_add_all(&longer, (string_list){argv->items + 1, argv->count - 1});
    *argv = longer;
}

/* The value in a word of the form --name=VALUE or -xVALUE. It is NULL for any other word. */
static const char *attached_value(const char *argument, const char *const *flags)
{
    for (; flags && *flags; flags++) {
        struct text rest = text_of(argument);
        const bool is_letter = (*flags)[1] != '-';
        if (text_skip(&rest, *flags) && (text_skip(&rest, "=") || (is_letter && rest.size > 0)))
            return rest.data;
    }
    return NULL;
}

const char *argv_take(string_list *argv, const char *const *flags)
{
    const char *value = NULL;
    string_list others = {0};
    for (size_t i = 0; i < argv->count; i++) {
        const char *argument = argv->items[i];
        flags = strings_equal(argument, "--") ? NULL : flags;
        if (is_one_of(argument, flags) && i + 1 < argv->count)
            value = argv->items[++i];
        else if (attached_value(argument, flags))
            value = attached_value(argument, flags);
        else
            string_list_add(&others, argument);
    }
    *argv = others;
    return value;
}

const char *argv_value(string_list argv, const char *const *flags)
{
    return argv_take(&argv, flags);
}

bool argv_has_flag(string_list argv, const char *const *flags)
{
    for (size_t i = 1; i < argv.count && !strings_equal(argv.items[i], "--"); i++)
        if (is_one_of(argv.items[i], flags) || attached_value(argv.items[i], flags))
            return true;
    return false;
}

const char *launch_operand(const struct launch *launch, size_t index)
{
    const string_list argv = launch->argv;
    for (size_t i = 1; i < argv.count && !strings_equal(argv.items[i], "--"); i++)
        if (is_one_of(argv.items[i], launch->client->launcher.value_flags))
            i++;
        else if (argv.items[i][0] != '-' && index-- == 0)
            return argv.items[i];
    return "";
}

const char *settings_path(const struct process_env *process, const char *variable,
                          const char *in_home)
{
    const char *named = variable ? environment_setting(&process->environment, variable) : NULL;
    return path_from(process->directory,
                     named ? named : path_from(environment_home(&process->environment), in_home));
}

json_t *settings_parse(const char *path, struct text content)
{
    const struct node *root;
    if (document_parse(path, content, &root, &(struct fault){0}) < 0)
        return json_null();
    return root->kind == NODE_MAP ? node_to_json(root, NULL, NULL) : json_object();
}

json_t *settings_read(const char *path)
{
    struct file file;
    const int error = files_read(&(struct files){0}, path, &file);
    if (file_leads_nowhere(error) || error == -EDEADLK)
        return NULL;
    return error < 0 ? json_null() : settings_parse(path, file.content);
}

json_t *settings_map(const json_t *settings, const char *key)
{
    json_t *map = json_object_get(settings, key);
    return json_is_object(map) ? map : NULL;
}

bool launch_exposes(const struct launch *launch, const char *name)
{
    const struct written_server *server = table_get(&launch->written, text_of(name));
    return !server || server->is_exposed;
}

bool launch_comes_from(const struct launch *launch, const char *name, const char *path)
{
    const struct written_server *server = table_get(&launch->written, text_of(name));
    return server && strings_equal(server->entry->at.file, path);
}

const char *launch_rename(struct launch *launch, const char *name, const json_t *taken,
                          const char *path)
{
    json_t *servers = launch->servers;
    /* A file that we cannot parse may have any name in it, but not one with this run's tag. */
    const char *new_name = format("%s-%s", name, json_is_null(taken) ? launch->tag : "mcpconf");
    for (int again = 2; json_object_get(servers, new_name) || json_object_get(taken, new_name);
         again++)
        new_name = format("%s-mcpconf-%d", name, again);
    if (path && !launch_comes_from(launch, name, path))
        launch_remark(launch, "\"%s\" runs as \"%s\", and the one in %s is switched off", name,
                      new_name, path);
    json_object_set(servers, new_name, json_object_get(servers, name));
    table_put(&launch->written, text_of(new_name), table_get(&launch->written, text_of(name)));
    json_object_del(servers, name);
    launch->mounted_file = NULL;
    return new_name;
}

const char *launch_add_file(struct launch *launch, const char *name, struct text content)
{
    *VECTOR_ADD(&launch->files) = (struct named_text){name, content};
    return path_join(launch->run_folder, name);
}

const char *launch_add_json(struct launch *launch, const char *name, const json_t *content)
{
    return launch_add_file(launch, name, text_of(json_line(content)));
}

const char *launch_config(struct launch *launch)
{
    if (launch->mounted_file)
        return launch->mounted_file;
    struct text printed;
    if (client_print(launch->client, launch->file, &printed) < 0)
        arena_exhausted();
    return launch_add_file(launch, launch->client->format.file_name, printed);
}

const char *launch_config_over(struct launch *launch, const char *own)
{
    json_t *config = launch_read_config(launch, own);
    if (json_is_null(config))
        launch_remark(launch, "%s cannot be read, so the client runs without it",
                      is_inline_config(own) ? "the config on the command line" : own);
    if (!json_is_object(config))
        return launch_config(launch);
    json_object_update(json_member_or_new(config, launch->client->dialect.places[0], json_object),
                       launch->servers);
    return launch_add_json(launch, launch->client->format.file_name, config);
}

bool is_inline_config(const char *value)
{
    return text_starts_with(text_trim(text_of(value)), "{");
}

json_t *launch_read_config(const struct launch *launch, const char *value)
{
    if (value && is_inline_config(value))
        return settings_parse(".json", text_of(value));
    return value ? settings_read(path_from(launch->process->directory, value)) : NULL;
}

void launch_set(struct launch *launch, const char *variable, const char *value)
{
    *VECTOR_ADD(&launch->variables) = (struct named_text){variable, text_of(value)};
}

string_list launch_folders_upward(const struct launch *launch, enum reach reach)
{
    struct files files = {0};
    struct file start = {launch->workspace};
    files_locate(&files, launch->workspace, &start);
    string_list folders = {0};
    for (const char *folder = start.path;; folder = path_parent(folder)) {
        string_list_add(&folders, folder);
        if (strings_equal(folder, "/") ||
            (reach == UP_TO_GIT_ROOT &&
             files_locate(&files, path_join(folder, ".git"), &(struct file){0}) == 0))
            return folders;
    }
}
