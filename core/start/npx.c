/*
 * Starts what `npx PACKAGE` would start, without npx. npm takes longer to load than most servers
 * do, and then stays in memory for the whole session only to wait for its child.
 *
 * This follows libnpmexec of npm 9 to 11. npx prefers a copy of the package in the project, and
 * then a global one. Failing both, it installs into _npx/HASH in npm's cache, where HASH is made
 * from the package as it was written, and runs its bin with a longer PATH.
 */
#include "core/start/start.h"

#include <stdlib.h>

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"

enum { SECONDS_A_DAY = 86400, SECONDS_TO_BEGIN = 8, SECONDS_TO_INSTALL = 60 };

struct npx_call {
    const char *spec;    /* the package as it is written, such as @scope/name@latest */
    const char *name;    /* @scope/name */
    const char *version; /* It is empty if none is written. */
    string_list arguments;
    struct environment environment;
    const char *directory;
    const char *npm; /* npm's own folder */
    struct files files;
};

static bool exists(const char *path)
{
    return status_of(path, STATUS_AS_LSTAT, &(struct stat){0}) == 0;
}

/* Gives the mtime, or -1 for a path that is absent. */
static double time_of(const char *path)
{
    struct stat status;
    return status_of(path, STATUS_AS_LSTAT, &status) < 0
               ? -1
               : (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

static struct text content_of(struct npx_call *call, const char *path)
{
    struct file file;
    return files_read(&call->files, path, &file) < 0 ? text_of("") : file.content;
}

/* Resolves the links, and gives "" for a path that is absent. */
static const char *real_path(struct npx_call *call, const char *path)
{
    struct file file;
    return path && files_locate(&call->files, path, &file) == 0 ? file.path : "";
}

static const char *real_program(struct npx_call *call, const char *name)
{
    const char *found = program_search(
        name,
        (struct program_search){environment_setting(&call->environment, "PATH"), call->directory});
    return real_path(call, found ? path_from(call->directory, found) : NULL);
}

/* Reads `npx [-y] PACKAGE`. A path, a URL or an alias is refused here, or is never found later. */
static bool read_words(const string_list *argv, struct npx_call *call)
{
    size_t at = 1;
    while (at < argv->count && is_one_of(argv->items[at], NAMES("-y", "--yes")))
        at++;
    if (!text_is(path_basename(argv->items[0]), "npx") || at == argv->count)
        return false;
    call->spec = argv->items[at];
    call->arguments = (string_list){argv->items + at + 1, argv->count - at - 1};
    struct text version = text_of(call->spec);
    const bool is_scoped = text_skip(&version, "@");
    const struct text name = text_take_until(&version, '@');
    call->name = text_string(text_between(call->spec, text_end(name)));
    call->version = version.data;
    return text_span(name, ASCII_WORD) > 0 && !strpbrk(call->version, ":/") &&
           text_span(name, is_scoped ? ASCII_WORD "-./" : ASCII_WORD "-.") == name.size;
}

/* A version manager's shim named npx may choose another Node.js, so only npm's own file counts. */
static bool find_npm(const struct child_plan *plan, struct npx_call *call)
{
    struct buffer block = {0};
    FOR_EACH(entry, &plan->environment)
        buffer_add_terminated(&block, *entry);
    call->environment = environment_from_block(buffer_text(&block));
    if (process_directory(0, &call->directory) < 0)
        return false;
    if (plan->directory)
        call->directory = real_path(call, path_from(call->directory, plan->directory));
    const char *npx = real_program(call, plan->argv.items[0]);
    call->npm = path_parent(path_parent(npx));
    return path_is_absolute(call->directory) && text_ends_with(text_of(npx), "/bin/npx-cli.js") &&
           exists(path_join(call->npm, "lib/commands/exec.js"));
}

static void add_setting(struct environment *settings, struct text key, struct text value)
{
    char *name = (char *)text_string(text_trim(key));
    for (char *at = name; *at; at++)
        *at = (char)(*at == '_' ? '-' : *at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    if (!environment_setting(settings, name))
        environment_set(settings, name, text_string(text_trim(value)));
}

/* A path that npm would still have to expand or unquote comes out as a relative one. */
static const char *path_setting(const struct npx_call *call, const struct environment *settings,
                                const char *key, const char *usual)
{
    const char *path = environment_setting(settings, key);
    path = path_expand_home(path ? path : usual, environment_home(&call->environment));
    return strpbrk(path, "$;#") ? "." : path;
}

/* Adds the keys that are not set yet. It returns false if the file's true path is in doubt. */
static bool add_npmrc(struct npx_call *call, const char *path, struct environment *settings)
{
    for (struct text rest = content_of(call, path); rest.size > 0;) {
        struct text value = text_take_until(&rest, '\n');
        text_skip(&value, BYTE_ORDER_MARK);
        const struct text key = text_take_until(&value, '=');
        add_setting(settings, key, value);
    }
    return path_is_absolute(path);
}

/* Gives npm's cache, or NULL if a global copy or a setting may change what npx runs. */
static const char *cache_of(struct npx_call *call)
{
    struct environment settings = {0}, built_in = {0};
    const struct table *variables = &call->environment.values;
    for (void *at = table_first(variables); at; at = table_next(variables, at))
        if (strncasecmp(table_key(at).data, "npm_config_", strlen("npm_config_")) == 0)
            add_setting(&settings, text_after(table_key(at), strlen("npm_config_")),
                        text_of(table_value(at)));
    bool is_clear =
        add_npmrc(call, path_setting(call, &settings, "userconfig", "~/.npmrc"), &settings);
    add_npmrc(call, path_join(call->npm, "npmrc"), &built_in);
    const char *prefix = environment_setting(&call->environment, "PREFIX");
    prefix = path_setting(call, &built_in, "prefix",
                          prefix ? prefix : path_parent(path_parent(real_program(call, "node"))));
    const char *global =
        path_setting(call, &built_in, "globalconfig",
                     path_join(path_setting(call, &settings, "prefix", prefix), "etc/npmrc"));
    is_clear &= add_npmrc(call, path_setting(call, &settings, "globalconfig", global), &settings);
    environment_add_missing(&settings, &built_in);
    for (const char *const *key = NAMES("node-options", "script-shell", "package", "call"); *key;
         key++)
        is_clear &= !environment_setting(&settings, *key);
    prefix = path_setting(call, &settings, "prefix", prefix);
    const char *cache = path_setting(call, &settings, "cache", "~/.npm");
    return is_clear && path_is_absolute(prefix) && path_is_absolute(cache) &&
                   !exists(format("%s/bin/%s", prefix, call->spec)) &&
                   !exists(format("%s/lib/node_modules/%s", prefix, call->name))
               ? cache
               : NULL;
}

/*
 * Adds the node_modules/.bin of the directory and of each folder above it, as npx does. It returns
 * false if a project there has a say: by a copy of the package, by settings of its own, or by
 * workspaces, since npx then moves to the workspace's root.
 */
static bool add_project_bins(struct npx_call *call, string_list *path)
{
    const char *home = real_path(call, environment_home(&call->environment));
    for (const char *folder = call->directory;; folder = path_parent(folder)) {
        const struct text manifest = content_of(call, path_join(folder, "package.json"));
        const char *bins = path_join(folder, "node_modules/.bin");
        if (exists(path_join(bins, call->spec)) ||
            exists(format("%s/node_modules/%s", folder, call->name)) ||
            (strcmp(folder, home) != 0 && exists(path_join(folder, ".npmrc"))) ||
            text_contains(manifest, format("%s\"", call->name)) ||
            (folder != call->directory && text_contains(manifest, "\"workspaces\"")))
            return false;
        string_list_add(path, bins);
        if (strcmp(folder, "/") == 0)
            return true;
    }
}

/* Of several different programs, npx runs the one that has the package's name. */
static const char *bin_of(const struct npx_call *call, json_t *manifest)
{
    json_t *bins = json_object_get(manifest, "bin");
    const char *own_name = text_string(path_basename(call->name));
    FOR_EACH_JSON(bin, bins)
        if (!json_equal(bin.value, json_object_iter_value(json_object_iter(bins))))
            return json_object_get(bins, own_name) ? own_name : NULL;
    return json_is_string(bins) ? own_name : json_object_iter_key(json_object_iter(bins));
}

/*
 * Gives NULL unless the install is whole, and npx need not look for a newer version yet. `asked` is
 * the time at which npx was last left to run.
 */
static const char *installed_program(struct npx_call *call, const char *modules, double asked)
{
    /* npm writes this lock file last, and begins an upgrade by renaming the package's folder. */
    const double finished = time_of(path_join(modules, ".package-lock.json"));
    if (finished < 0 || finished < time_of(modules) ||
        finished < time_of(path_parent(path_join(modules, call->name))))
        return NULL;
    const struct text content = content_of(call, format("%s/%s/package.json", modules, call->name));
    json_t *manifest = json_loadb(content.data, content.size, 0, NULL);
    const char *bin = bin_of(call, manifest);
    const char *program = bin ? format("%s/.bin/%s", modules, bin) : NULL;
    const double age = (double)clock_date() - (asked > finished ? asked : finished);
    const bool is_exact = text_is(json_text(json_object_get(manifest, "version")), call->version);
    const bool is_current = is_exact || (age > -SECONDS_TO_BEGIN && age < SECONDS_A_DAY);
    return is_current && real_path(call, program)[0] ? program : NULL;
}

/*
 * Notes in the record that npx is about to run, and for a first install in which process. Clients
 * start together, and npm 10 breaks an install that two make at once. So this returns false instead
 * while the first install of another process is under way.
 */
static bool take_turn(const struct state *state, const char *record, const char *modules,
                      bool is_made)
{
    int *lock = arena_fd();
    const bool is_locked = state_lock(state, lock) == 0;
    struct text installer = text_of("");
    io_read_file(record, SHA256_DIGITS, &installer);
    const pid_t pid = (pid_t)strtol(installer.data, NULL, 10);
    const bool has_begun = exists(path_parent(modules));
    const bool must_wait = pid != process_own_pid() &&
                           process_identify(pid, &(struct process_id){0}) == 0 && !is_made &&
                           (double)clock_date() - time_of(record) <
                               (has_begun ? SECONDS_TO_INSTALL : SECONDS_TO_BEGIN);
    if (is_locked && !must_wait)
        state_replace(state, record, text_of(has_begun ? "" : format("%d\n", process_own_pid())),
                      SURVIVES_CRASH);
    private_unlock(lock);
    return !must_wait;
}

static const char *wait_for_program(struct npx_call *call, const char *modules,
                                    const struct state *state)
{
    enum { PAUSE_MILLISECONDS = 100 };
    const char *record = state_path(state, "npx", modules);
    const double deadline = clock_seconds() + SECONDS_TO_INSTALL;
    for (const struct arena_mark mark = arena_mark();; arena_rewind(mark)) {
        call->files = (struct files){0};
        const bool was_made = exists(path_join(modules, ".package-lock.json"));
        const char *program = installed_program(call, modules, time_of(record));
        if (program || deadline_has_passed(deadline))
            return program;
        if (take_turn(state, record, modules, was_made))
            return NULL;
        clock_pause(PAUSE_MILLISECONDS);
    }
}

struct child_plan start_process(const struct server_start *start)
{
    const struct child_plan plan = server_process(&start->local);
    const struct state *state = start->result->request->state;
    struct npx_call call = {0};
    const char *cache =
        read_words(&plan.argv, &call) && find_npm(&plan, &call) ? cache_of(&call) : NULL;
    if (!cache)
        return plan;
    const char *modules = format("%s/_npx/%.16s/node_modules", cache, sha512_of(call.spec));
    const char *inherited = environment_setting(&call.environment, "PATH");
    string_list path = string_list_of(NAMES(path_join(modules, ".bin")));
    const bool is_clear = inherited && add_project_bins(&call, &path);
    const char *program = is_clear ? wait_for_program(&call, modules, state) : NULL;
    if (!program)
        return plan;
    string_list_add(&path, path_join(call.npm, "node_modules/@npmcli/run-script/lib/node-gyp-bin"));
    string_list_add(&path, inherited);
    environment_set(&call.environment, "PATH", join(&path, ":"));
    environment_set(&call.environment, "INIT_CWD", call.directory);
    string_list argv = string_list_of(NAMES(program));
    string_list_add_all(&argv, call.arguments);
    return (struct child_plan){argv, environment_entries(&call.environment), plan.directory};
}
