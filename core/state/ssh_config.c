#include "core/state/ssh_config.h"

#include "core/base/path.h"
#include "core/base/spelling.h"
#include "core/system/io.h"

enum { MOST_FILES = 64 };

struct search {
    struct text host;
    const char *user_home;
    struct files *files;
    unsigned files_read;
    const char *found;
};

/* The words after a line's keyword, without their quotes and any comment. */
static string_list arguments_of(struct text rest)
{
    string_list words = {0};
    while ((rest = text_trim(rest)).size > 0 && !text_starts_with(rest, "#"))
        string_list_add(&words,
                        text_string(text_skip(&rest, "\"") ? text_take_until(&rest, '"')
                                                           : text_take_before(&rest, " \t")));
    return words;
}

static bool host_matches(const string_list *patterns, struct text host)
{
    bool matches = false;
    FOR_EACH(pattern, patterns) {
        if (**pattern == '!' && patterns_match(NAMES(*pattern + 1), host))
            return false;
        matches |= patterns_match(NAMES(*pattern), host);
    }
    return matches;
}

static void search_file(struct search *search, const char *path);

static void search_included(struct search *search, const char *written)
{
    const char *pattern = path_from(path_join(search->user_home, ".ssh"),
                                    path_expand_home(written, search->user_home));
    const char *folder = path_parent(pattern);
    files_stamp_listing(search->files, folder);
    if (!files_is_folder(search->files, folder))
        return;
    const string_list paths = io_glob(folder, text_string(path_basename(pattern)));
    FOR_EACH(path, &paths)
        search_file(search, *path);
}

/* As for ssh, the first value that applies to the host counts. */
static void search_file(struct search *search, const char *path)
{
    struct file file;
    if (search->files_read++ >= MOST_FILES || files_read(search->files, path, &file) < 0)
        return;
    text_skip(&file.content, BYTE_ORDER_MARK);
    for (bool applies = true; file.content.size > 0 && !search->found;) {
        struct text line = text_trim(text_take_until(&file.content, '\n'));
        const struct text keyword = text_take_before(&line, " \t=");
        const string_list words = arguments_of(text_after(line, text_span(line, " \t=")));
        if (text_is_any_case(keyword, "Host"))
            applies = host_matches(&words, search->host);
        else if (text_is_any_case(keyword, "Match"))
            applies = false;
        else if (applies && text_is_any_case(keyword, "HostName") && words.count > 0)
            search->found = words.items[0];
        else if (applies && text_is_any_case(keyword, "Include"))
            FOR_EACH(word, &words)
                search_included(search, *word);
    }
}

const char *ssh_host_name(struct text host, const char *user_home, struct files *files)
{
    struct search search = {host, user_home, files};
    search_file(&search, path_join(user_home, ".ssh/config"));
    const char *own_name = search.found ? strstr(search.found, "%h") : NULL;
    return own_name ? format("%s%s%s", text_string(text_between(search.found, own_name)),
                             text_string(host), own_name + strlen("%h"))
                    : search.found;
}
