#include "core/clients/launch.h"

#include <errno.h>

#include "core/clients/writer.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/parse/document.h"

json_t *launch_servers(const struct launch *launch)
{
    return json_object_get(launch->file, launch->client->format.servers_key);
}

bool launch_exposes(const struct launch *launch, const char *name)
{
    return !json_is_false(json_object_get(json_object_get(launch->facts, name), "exposed"));
}

bool launch_comes_from(const struct launch *launch, const char *name, const char *path)
{
    return text_is(json_text(json_object_get(json_object_get(launch->facts, name), "file")), path);
}

const char *launch_rename(struct launch *launch, const char *name, const json_t *taken)
{
    json_t *servers = launch_servers(launch);
    /* A file that cannot be understood may hold any name, but cannot know this run's. */
    const char *new_name = format("%s-%s", name, json_is_null(taken) ? launch->tag : "mcpconf");
    for (int again = 2; json_object_get(servers, new_name) || json_object_get(taken, new_name);
         again++)
        new_name = format("%s-mcpconf-%d", name, again);
    json_object_set(servers, new_name, json_object_get(servers, name));
    json_object_set(launch->facts, new_name, json_object_get(launch->facts, name));
    json_object_del(servers, name);
    launch->mounted_file = NULL;
    return new_name;
}

const char *launch_add_file(struct launch *launch, const char *name, struct text content)
{
    *VECTOR_ADD(&launch->plan.files) = (struct named_text){name, content};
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

void launch_set(struct launch *launch, const char *variable, const char *value)
{
    *VECTOR_ADD(&launch->plan.variables) = (struct named_text){variable, text_of(value)};
}

json_t *launch_read(struct launch *launch, const char *path)
{
    struct file file;
    const struct node *root;
    const int error = files_read(&launch->files, path, &file);
    if (file_is_absent(error) || error == -EDEADLK)
        return NULL;
    if (error < 0 || document_parse(path, file.content, &root, &(struct fault){0}) < 0)
        return json_null();
    return root->kind == NODE_MAP ? node_to_json(root, NULL, NULL) : json_object();
}

const char *launch_folder(const struct launch *launch, const char *variable, const char *in_home)
{
    const char *named = variable ? environment_setting(launch->environment, variable) : NULL;
    return path_from(launch->directory,
                     named ? named : path_from(environment_home(launch->environment), in_home));
}

string_list launch_folders_upward(struct launch *launch, enum reach reach)
{
    struct file start = {launch->workspace};
    files_locate(&launch->files, launch->workspace, &start);
    string_list folders = {0};
    for (const char *folder = start.path;; folder = path_parent(folder)) {
        string_list_add(&folders, folder);
        if (strcmp(folder, "/") == 0 ||
            (reach == UP_TO_GIT_ROOT &&
             files_locate(&launch->files, path_join(folder, ".git"), &(struct file){0}) == 0))
            return folders;
    }
}

const char *launch_config_over(struct launch *launch, const char *own_path)
{
    json_t *own = launch_read(launch, own_path);
    if (json_is_null(own))
        launch_remark(launch, "%s cannot be read, so the client runs without it", own_path);
    if (!json_is_object(own))
        return launch_config(launch);
    json_object_update(json_member_or_new(own, launch->client->format.servers_key, json_object),
                       launch_servers(launch));
    return launch_add_json(launch, launch->client->format.file_name, own);
}
