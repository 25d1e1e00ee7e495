/* Codex layers $CODEX_HOME/NAME.config.toml over the user's config when given --profile NAME. */
#include <errno.h>

#include "cli/launch/launcher.h"
#include "core/base/json.h"
#include "core/base/path.h"

static bool is_flag_with_value(const char *word)
{
    static const char *const flags[] = {"-c",        "--config",  "--enable",
                                        "--disable", "--remote",  "--remote-auth-token-env",
                                        "--env",     "-i",        "--image",
                                        "-m",        "--model",   "--local-provider",
                                        "-p",        "--profile", "-s",
                                        "--sandbox", "-C",        "--cd",
                                        "--add-dir", "-a",        "--ask-for-approval",
                                        NULL};
    return is_one_of(word, flags);
}

/* These sub-commands refuse --profile. Any other word is one that takes it, or a prompt. */
static const char *refusing_subcommand(const string_list *words)
{
    static const char *const refusing[] = {"agents",     "app",
                                           "app-server", "apply",
                                           "cloud",      "completion",
                                           "doctor",     "exec-server",
                                           "features",   "help",
                                           "login",      "logout",
                                           "mcp-server", "migrate-rollouts",
                                           "plugin",     "remote-control",
                                           "update",     NULL};
    string_list plain = {0};
    for (size_t i = 1; i < words->count && strcmp(words->items[i], "--") != 0; i++)
        if (is_flag_with_value(words->items[i]))
            i++;
        else if (words->items[i][0] != '-')
            string_list_add(&plain, words->items[i]);
    if (plain.count == 0)
        return NULL;
    const bool is_other_debug = strcmp(plain.items[0], "debug") == 0 &&
                                (plain.count == 1 || strcmp(plain.items[1], "prompt-input") != 0);
    return is_other_debug || is_one_of(plain.items[0], refusing) ? plain.items[0] : NULL;
}

/* Errs towards yes: without parsing TOML, any escape could spell any name. */
static bool may_name_our_servers(struct launching *launching, const char *path)
{
    struct file file;
    const int error = files_read(&launching->files, path, &file);
    if (error < 0)
        return !file_is_absent(error) && error != -EDEADLK;
    if (text_contains(file.content, "\\u") || text_contains(file.content, "\\U") ||
        text_contains(file.content, "\\x"))
        return true;
    if (!text_contains(file.content, "mcp_servers"))
        return false;
    const json_list servers = served_servers(launching);
    FOR_EACH(server, &servers)
        if (text_contains(file.content, json_member_string(*server, "name")))
            return true;
    return false;
}

/* A repository's .codex/config.toml is merged over the profile key by key, if Codex trusts it. */
static void distrust_clashing_projects(struct launching *launching, const char *home)
{
    const char *moved_to = flag_value(launching, "--cd", "-C");
    struct file start;
    struct file own = {.path = home};
    if (files_locate(&launching->files,
                     path_from(launching->surroundings->directory, moved_to ? moved_to : "."),
                     &start) < 0)
        return;
    files_locate(&launching->files, home, &own);
    string_list entries = {0};
    const string_list folders = folders_upward(start.path);
    FOR_EACH(folder, &folders) {
        const char *config = path_join(*folder, ".codex/config.toml");
        if (strcmp(path_parent(config), own.path) == 0 || !may_name_our_servers(launching, config))
            continue;
        complain("Codex runs without %s, which could take over a server of the same name", config);
        string_list_add(&entries, format("%s={trust_level=\"untrusted\"}",
                                         json_line(json_from_label(*folder))));
    }
    if (entries.count > 0)
        prepend_argument(launching, format("--config=projects={%s}", join(&entries, ",")));
}

void launch_codex(struct launching *launching, const char *config)
{
    const char *subcommand = refusing_subcommand(&launching->words);
    if (subcommand) {
        complain("`codex %s` takes no profile, so it runs without this session's servers",
                 subcommand);
        return;
    }
    const struct surroundings *here = launching->surroundings;
    const char *home = environment_setting(&here->environment, "CODEX_HOME");
    home = path_from(here->directory,
                     home ? home : path_join(environment_home(&here->environment), ".codex"));
    distrust_clashing_projects(launching, home);

    const char *own_profile = flag_value(launching, "--profile", "-p");
    if (own_profile) {
        launching->launch.base = format("%s/%s.config.toml", home, own_profile);
        config = launch_file(launching, "codex-profile.toml");
        remove_flag(launching, "--profile", "-p");
    }
    launching->link = format("%s/%s.config.toml", home, launching->tag);
    launching->link_target = config;
    prepend_argument(launching, launching->tag);
    prepend_argument(launching, "-p");
}
