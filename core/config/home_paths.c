#include "core/config/home_paths.h"

#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/config/folder_rules.h"
#include "core/system/io.h"

/* A record has paths that end in NUL, after this entry. A path need not be UTF-8. */
static const char first_entry[] = "mcpconf-home=1";

static const char *record_path(const char *config_home, const struct environment *environment)
{
    return path_join(environment_data_folder(environment, "homes"),
                     digest_of(text_of(config_home)));
}

/* Returns false for a record of another version. */
static bool read_record(const char *path, struct files *files, string_list *remembered)
{
    struct file record;
    if (files_read(files, path, &record) < 0)
        return true;
    if (!text_is(text_take_until(&record.content, '\0'), first_entry))
        return false;
    while (record.content.size > 0)
        string_list_add(remembered, text_string(text_take_until(&record.content, '\0')));
    return true;
}

string_list home_real_paths(const char *config_home, const struct environment *environment,
                            struct files *files)
{
    const char *now = folder_canonical(config_home, files);
    string_list paths = string_list_of(NAMES(now)), former = {0};
    read_record(record_path(config_home, environment), files, &former);
    string_list_add(&former, config_home);
    FOR_EACH(path, &former) {
        struct file found;
        const int error = files_locate(files, *path, &found);
        /* A path that leads to another folder is another home's, whose accounts are not ours. */
        const bool is_ours = error < 0 ? file_leads_nowhere(error) : strcmp(found.path, now) == 0;
        if (is_ours && !string_list_has(&paths, *path))
            string_list_add(&paths, *path);
    }
    return paths;
}

void home_remember_path(const char *config_home, const struct environment *environment)
{
    struct files files = {0};
    const char *now = folder_canonical(config_home, &files);
    const char *path = record_path(config_home, environment);
    string_list remembered = {0};
    if (strcmp(now, config_home) == 0 || !read_record(path, &files, &remembered) ||
        string_list_has(&remembered, now))
        return;
    struct buffer record = {0};
    buffer_add_terminated(&record, first_entry);
    buffer_add_terminated(&record, now);
    FOR_EACH(former, &remembered)
        buffer_add_terminated(&record, *former);
    private_save(path, buffer_text(&record));
}
