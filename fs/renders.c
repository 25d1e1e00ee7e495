/*
 * Holds each generated file's latest render. A lookup always gets what the inputs say now, and a
 * file gets a new version only if its bytes differ.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "core/config/request.h"
#include "core/start/access.h"
#include "core/start/fetching.h"
#include "fs/filesystem.h"

enum { FULL_CHECKS_UNTIL_WATCHED = 16 };

/* The lock guards these, and each folder's `latest`. The cache has a reference to each render. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, render) by_use = TAILQ_HEAD_INITIALIZER(by_use); /* The last read is first. */
static atomic_size_t cached_bytes;

size_t renders_cached_bytes(void)
{
    return cached_bytes;
}

static size_t bytes_of(const struct render *render)
{
    return sizeof *render + render->stamps.size + sizeof *render->version +
           render->version->content.size;
}

static void release(struct render *render)
{
    if (!render || --render->references > 0)
        return;
    version_release(render->version);
    free(render);
}

/* The caller of this and of remove_from() holds the lock. */
static struct render **slot_of(struct inode file)
{
    struct render **slot = &file.dir->latest;
    while (*slot && (*slot)->version->inode.index != file.index)
        slot = &(*slot)->next;
    return slot;
}

static void remove_from(struct render **slot)
{
    struct render *render = *slot;
    *slot = render->next;
    TAILQ_REMOVE(&by_use, render, by_use);
    cached_bytes -= bytes_of(render);
    release(render);
}

void render_drop(struct render *render)
{
    pthread_mutex_lock(&lock);
    struct render **slot = slot_of(render->version->inode);
    if (*slot == render)
        remove_from(slot);
    pthread_mutex_unlock(&lock);
}

void renders_drop_all(struct session_dir *dir)
{
    pthread_mutex_lock(&lock);
    while (dir->latest)
        remove_from(&dir->latest);
    pthread_mutex_unlock(&lock);
}

static void release_all(void *resource)
{
    const render_list *held = resource;
    FOR_EACH(render, held)
        release(*render);
}

const render_list *renders_hold(size_t most)
{
    most = MIN(most, cached_bytes / sizeof(struct render));
    struct render **items = arena_alloc(most * sizeof(struct render *));
    render_list *held = arena_resource(sizeof *held, release_all);
    held->items = items;
    pthread_mutex_lock(&lock);
    for (struct render *render = TAILQ_FIRST(&by_use); render && held->count < most;
         render = TAILQ_NEXT(render, by_use)) {
        render->references++;
        items[held->count++] = render;
    }
    pthread_mutex_unlock(&lock);
    return held;
}

/* Gives a time later than the previous version's, even if the clock was set back. */
static struct timespec next_modification(const struct version *previous)
{
    const int64_t second_ns = 1000000000;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t next = MAX(nanoseconds(now), previous ? nanoseconds(previous->modified) + 1 : 0);
    return (struct timespec){next / second_ns, next % second_ns};
}

/*
 * Makes the render its file's latest, unless one that started later got there first, and gives a
 * reference to the file's version. If the bytes are the same, the file keeps its version, and so
 * its inode and mtime. Returns whether the file has new content.
 */
static bool install(struct render *render, struct version **version)
{
    struct version *fresh = render->version;
    pthread_mutex_lock(&lock);
    struct render **slot = slot_of(fresh->inode);
    struct version *previous = *slot ? (*slot)->version : NULL;
    if (previous && (*slot)->sequence > render->sequence) {
        *version = version_hold(previous);
        pthread_mutex_unlock(&lock);
        release(render);
        return false;
    }
    const bool is_same = previous && previous->has_failed == fresh->has_failed &&
                         text_equals(previous->content, fresh->content);
    fresh->modified = is_same ? previous->modified : next_modification(previous);
    if (is_same && !previous->was_written) {
        render->version = version_hold(previous);
        version_release(fresh);
    }
    if (previous && !is_same)
        invalidator_announce(previous);
    if (previous)
        remove_from(slot);
    render->next = *slot;
    *slot = render;
    TAILQ_INSERT_HEAD(&by_use, render, by_use);
    cached_bytes += bytes_of(render);
    *version = version_hold(render->version);
    pthread_mutex_unlock(&lock);
    request_maintenance();
    return !is_same;
}

static pid_t pid_of(const struct session_dir *dir)
{
    return (pid_t)strtol(dir->name, NULL, 10);
}

static const char *digest_of_process(const struct process_env *process)
{
    struct buffer both = {0};
    buffer_add_terminated(&both, process->directory);
    buffer_add(&both, process->environment.block);
    return digest_of(buffer_text(&both));
}

static int build_request(const struct session_dir *dir, struct files *files,
                         struct request *request)
{
    const struct mount_config *config = &this_mount.config;
    *request = (struct request){
        .state = &config->state,
        .settings = config->settings,
        .process = config->process,
        .program = config->program,
        .mount_folder = config->folder,
        .is_confined = config->only_session != NULL,
    };
    if (dir->kind == DIR_OF_SESSION)
        return request_add_session(request, dir->name, files);

    struct reader reader;
    const int error = reader_inspect(pid_of(dir), &reader);
    if (error < 0)
        return error == -ESRCH ? -ENOENT : error;
    request->process = reader.process;
    request->missing_id = request_missing_session(request->state, &reader.process.environment);
    request->uninspectable = reader.uses_ancestor ? reader.pid : 0;
    files->stamps.is_volatile = request->missing_id || reader.uses_ancestor ||
                                environment_setting(&reader.process.environment, "MCPCONF_SESSION");
    return 0;
}

static struct text failure_text(const struct findings *findings)
{
    string_list reasons = {0};
    FOR_EACH(error, &findings->listed[LEVEL_ERROR])
        string_list_add(&reasons, finding_placed_message(error));
    return text_of(printable(join(&reasons, "; ")));
}

struct rendering {
    struct inode file;
    enum fetching fetching;
    unsigned tries;          /* It counts the tries that met an input in mid-save. */
    struct version *version; /* It is the outcome. */
};

/* Generates the file's bytes, and keeps them with a copy of the draft and of its stamps. */
static void generate(struct rendering *rendering, const struct result *result, struct render draft)
{
    const struct view view = view_numbered(rendering->file.index);
    struct findings notes = {0};
    struct text content;
    const bool has_failed = view_generate(&view, result, &notes, &content) < 0;
    if (has_failed)
        content = failure_text(findings_have_error(&notes) ? &notes : &result->findings);
    const struct stamps *stamps = &result->files->stamps;
    const struct text paths = buffer_text(&stamps->paths);
    draft.version = version_new(rendering->file, content);
    draft.version->has_failed = has_failed;
    struct render *render = malloc(sizeof *render + paths.size);
    if (!render) {
        version_release(draft.version);
        arena_exhausted();
    }
    draft.process = stamps->process;
    draft.is_volatile = stamps->is_volatile;
    draft.stamps = (struct text){memcpy(render + 1, paths.data, paths.size), paths.size};
    *render = draft;
    if (!install(render, &rendering->version))
        return;

    /* The kernel serves most reads without us, so the log records the making of a version. */
    struct access_record record;
    if (has_failed) {
        error_log_add(&rendering->file, content.data);
    } else if (access_record_of_view(&view, result, &record)) {
        if (!record.client && rendering->file.dir->kind == DIR_OF_PROCESS)
            record.client = client_of_process(pid_of(rendering->file.dir));
        access_log_add(&this_mount.config.state, &record);
    }
}

static int try_to_render(void *context)
{
    static struct saves saves;
    static atomic_uint_fast64_t next_sequence;
    struct rendering *rendering = context;
    struct render draft = {.references = 1,
                           .sequence = next_sequence++,
                           .secrets_generation = secret_cache_generation()};
    struct files files = {.saves = &saves};
    struct request request;
    const int error = build_request(rendering->file.dir, &files, &request);
    if (error < 0)
        return error;
    if (rendering->file.dir->kind == DIR_OF_PROCESS)
        memcpy(draft.process_digest, digest_of_process(&request.process), SHA256_DIGITS);
    struct result *result = resolve_request(&request, &files);
    if (files.met_a_save && saves_wait(&rendering->tries))
        return -EAGAIN;

    const struct view view = view_numbered(rendering->file.index);
    const struct fetch_options options = {&fetched_secrets, rendering->fetching == WITH_FETCHING,
                                          .is_daemon = true};
    if (!view_fetch_secrets(&view, result, &options)) {
        rendering->version = version_new(rendering->file, text_of(""));
        rendering->version->is_pending = true;
        rendering->version->modified = this_mount.mounted;
        return 0;
    }
    if (!table_first(&result->inputs.secrets) && !table_first(&result->tokens))
        draft.secrets_generation = 0;
    generate(rendering, result, draft);
    return 0;
}

int render_anew(struct inode file, enum fetching fetching, struct version **version)
{
    struct rendering rendering = {file, fetching};
    int error;
    while ((error = arena_run(try_to_render, &rendering)) == -EAGAIN)
        continue;
    /* Running out of memory for the log's record costs only that record. */
    *version = rendering.version;
    return *version ? 0 : error;
}

static bool inputs_are_unchanged(struct render *render)
{
    const uint64_t known_epoch = render->quiet_epoch;
    if (known_epoch && known_epoch == input_watch_epoch())
        return stamps_hold(render->stamps, STAMPS_OF_FILES);

    /*
     * A file that is read often gets watches, so that later checks can skip its folders. The epoch
     * is taken first, then the watches are added, then the stamps are checked, so that no change
     * falls between.
     */
    const bool is_busy = ++render->full_checks % FULL_CHECKS_UNTIL_WATCHED == 0;
    const uint64_t epoch = is_busy ? input_watch_epoch() : 0;
    const bool is_covered = epoch && input_watch_add(render->stamps, WATCH_FOR_LOOKUPS);
    const bool hold = stamps_hold(render->stamps, STAMPS_ALL);
    render->quiet_epoch = is_covered && hold ? epoch : 0;
    return hold;
}

bool render_is_fresh(struct render *render)
{
    return !render->is_volatile && !render->version->was_written &&
           (!render->secrets_generation ||
            render->secrets_generation == secret_cache_generation()) &&
           inputs_are_unchanged(render) &&
           (!render->process.pid || process_is_running(render->process));
}

/* No event reports a chdir() or an exec(), so a process is looked at each time. */
static int process_is_unchanged(void *context)
{
    const struct render *render = context;
    struct process_env now;
    return process_inspect(pid_of(render->version->inode.dir), &now) == 0 &&
           strcmp(digest_of_process(&now), render->process_digest) == 0;
}

int render_current_version(struct inode file, struct version **version)
{
    pthread_mutex_lock(&lock);
    struct render *render = *slot_of(file);
    if (render) {
        render->references++;
        render->readers++;
        TAILQ_REMOVE(&by_use, render, by_use);
        TAILQ_INSERT_HEAD(&by_use, render, by_use);
    }
    pthread_mutex_unlock(&lock);

    int error = 0;
    if (render && render_is_fresh(render) &&
        (file.dir->kind == DIR_OF_SESSION || arena_run(process_is_unchanged, render) == true))
        *version = version_hold(render->version);
    else
        error = render_anew(file, WITHOUT_FETCHING, version);
    if (error == -ENOENT)
        renders_drop_all(file.dir);
    else if (error < 0)
        error_log_add(&file, strerrordesc_np(-error));
    if (render)
        render->readers--; // NOLINT(clang-analyzer-unix.Malloc): we hold a reference
    release(render);
    return error;
}
