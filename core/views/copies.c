#include "core/views/copies.h"

#include "core/base/path.h"
#include "core/clients/known_clients.h"
#include "core/state/checkout.h"

enum { SHORTEST_TELLING_RUN = 6 };

/* Adds the value's longest run that JSON, TOML and every client's escapes would leave alone. */
static void add_secret(struct table *secrets, struct text name, struct text value)
{
    struct text longest = {value.data, 0};
    for (; value.size > 0; value = text_after(value, value.size > 0)) {
        const struct text run = text_take_before(&value, "\"\\${\n\r\t");
        longest = run.size > longest.size ? run : longest;
    }
    if (longest.size >= SHORTEST_TELLING_RUN)
        table_put(secrets, longest, text_label(name));
}

/* A .env holds harmless values too: only those count that are named like a secret, or are used. */
static void add_variables(struct table *secrets, const struct variables *variables,
                          const struct table *used)
{
    const struct table *by_name = &variables->by_name;
    for (void *at = table_first(by_name); at; at = table_next(by_name, at)) {
        const struct variable *variable = table_value(at);
        if (variable &&
            (name_is_secret(table_key(at), SUSPECT_WIDELY) || table_get(used, table_key(at))))
            add_secret(secrets, table_key(at), variable->value);
    }
}

/* Maps each secret's text to its name. It covers every profile, since any may have been copied. */
static struct table known_secrets(const struct result *result)
{
    struct table secrets = {0};
    struct table used = {0};
    FOR_EACH(server, &result->servers)
        FOR_EACH(use, &server->uses)
            table_put(&used, text_of(use->name), use);
    /* This goes by the environment's own names, since a use has its name cut short for showing. */
    const struct table *environment = &result->request->process.environment.values;
    for (void *at = table_first(environment); at; at = table_next(environment, at)) {
        const struct use *use = table_get(&used, text_of(text_label(table_key(at))));
        if (use && use->origin == ORIGIN_ENVIRONMENT &&
            name_is_secret(table_key(at), SUSPECT_WIDELY))
            add_secret(&secrets, table_key(at), text_of(table_value(at)));
    }
    const char *home = result->inputs.profile.config_home;
    string_list folders = {0};
    io_list_folder(path_join(home, "profiles"), &folders);
    FOR_EACH(folder, &folders)
        *folder = format("%s/profiles/%s", home, *folder);
    string_list_add_all(&folders, string_list_of(NAMES(home, result->inputs.workspace.path)));
    FOR_EACH(folder, &folders) {
        struct variables variables = {0};
        secret_file_load(path_join(*folder, ".env"), &result->request->process.environment,
                         result->files, &variables, &(struct findings){0}, &(struct fault){0});
        add_variables(&secrets, &variables, &used);
    }
    add_variables(&secrets, &result->inputs.project_scope, &used);
    return secrets;
}

static void search_folder(struct result *result, const struct table *secrets, const char *folder)
{
    const string_list names = client_project_files();
    FOR_EACH(name, &names) {
        const char *path = path_join(folder, *name);
        struct file file;
        if (files_read(result->files, path, &file) < 0)
            continue;
        string_list found = {0};
        for (void *at = table_first(secrets); at; at = table_next(secrets, at))
            if (memmem(file.content.data, file.content.size, table_key(at).data,
                       table_key(at).size))
                string_list_add(&found, table_value(at));
        if (found.count > 0)
            findings_report(
                &result->findings, FINDING_COPIED_SECRET, (struct position){path},
                format("this file holds a plain copy of the secret in %s", join(&found, ", ")),
                "delete the file or put ${NAME} back; if it was ever committed, replace the "
                "secret");
    }
}

void copies_find(struct result *result)
{
    const struct table secrets = known_secrets(result);
    string_list folders = {0};
    struct file workspace;
    if (files_locate(result->files, result->inputs.workspace.path, &workspace) == 0) {
        const char *root = checkout_around(workspace.path, result->files).root;
        for (const char *folder = workspace.path; strcmp(folder, root) != 0;
             folder = path_parent(folder))
            string_list_add(&folders, folder);
        string_list_add(&folders, root);
    }
    string_list_add(&folders, environment_home(&result->request->process.environment));
    folders = string_list_unique(&folders);
    FOR_EACH(folder, &folders)
        search_folder(result, &secrets, *folder);
}
