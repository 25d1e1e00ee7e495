#include "fs/renders.h"

#include <errno.h>
#include <stdlib.h>

#include "core/config/reader.h"
#include "core/start/access.h"
#include "core/start/fetching.h"
#include "fs/error_log.h"

enum { FULL_CHECKS_UNTIL_WATCHED = 16 };

struct rendering {
    struct filesystem *filesystem;
    struct session_dir *dir;
    const struct view *view;
    struct guard *guard;
    bool may_fetch;
    const char *known_process_digest;
    unsigned tries;              /* It counts those that met an input in mid-save. */
    const struct result *result; /* It lives as long as the arena of one try. */
    struct version *version;     /* It is the outcome. */
};

static pid_t session_dir_pid(const struct session_dir *dir)
{
    return (pid_t)strtol(dir->name, NULL, 10);
}

static struct render *latest_render(const struct rendering *rendering)
{
    struct inode_table *inodes = &rendering->filesystem->inodes;
    pthread_mutex_lock(&inodes->lock);
    struct render *render = *session_dir_slot(rendering->dir, rendering->view->number);
    if (render) {
        render->references++;
        TAILQ_REMOVE(&inodes->by_use, render, by_use);
        TAILQ_INSERT_HEAD(&inodes->by_use, render, by_use);
    }
    pthread_mutex_unlock(&inodes->lock);
    return render;
}

static bool inputs_are_unchanged(struct input_watch *watch, struct render *render,
                                 struct guard *guard)
{
    const struct text stamps = render_stamps(render);
    const uint64_t known_epoch = render->quiet_epoch;
    if (known_epoch && known_epoch == input_watch_epoch(watch))
        return stamps_hold(stamps, STAMPS_OF_FILES, guard);

    /* The epoch comes first, then the watches, then the check, so that no change falls between. */
    const bool is_busy = ++render->full_checks % FULL_CHECKS_UNTIL_WATCHED == 0;
    const uint64_t epoch = is_busy ? input_watch_epoch(watch) : 0;
    const bool is_covered = epoch && input_watch_add(watch, stamps, WATCH_FOR_LOOKUPS, guard);
    const bool hold = stamps_hold(stamps, STAMPS_ALL, guard);
    render->quiet_epoch = is_covered && hold ? epoch : 0;
    return hold;
}

bool cache_is_fresh(struct filesystem *filesystem, struct render *render, struct guard *guard)
{
    return render && !render->is_volatile && !render->version->was_written &&
           (!render->secrets_generation ||
            render->secrets_generation == secret_cache_generation(&filesystem->secrets)) &&
           inputs_are_unchanged(&filesystem->inputs, render, guard) &&
           (!render->process.pid || process_is_running(render->process));
}

static const char *digest_of_process(const struct process_env *process)
{
    struct buffer both = {0};
    buffer_add(&both, (struct text){process->directory, strlen(process->directory) + 1});
    buffer_add(&both, process->environment.block);
    return digest_of(buffer_text(&both));
}

static int build_request(const struct rendering *rendering, struct files *files,
                         struct request *request)
{
    const struct mount_config *config = rendering->filesystem->config;
    *request = (struct request){
        .state = &config->state,
        .settings = config->settings,
        .process = config->process,
        .program = config->program,
        .mount_folder = config->folder,
        .is_confined = config->only_session != NULL,
    };
    if (rendering->dir->kind == DIR_OF_SESSION)
        return request_add_session(request, rendering->dir->name, files);

    struct reader reader;
    const int error = reader_inspect(session_dir_pid(rendering->dir), &reader);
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
        string_list_add(&reasons, format("%s%s%s", error->at.file ? position_label(error->at) : "",
                                         error->at.file ? ": " : "", error->message));
    return text_of(printable(join(&reasons, "; ")));
}

/* Gives a time later than the previous version's, even if the clock was set back. */
static struct timespec next_modification(const struct version *previous)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (!previous || now.tv_sec > previous->modified.tv_sec ||
        (now.tv_sec == previous->modified.tv_sec && now.tv_nsec > previous->modified.tv_nsec))
        return now;
    const long second_ns = 1000000000;
    const long nanoseconds = previous->modified.tv_nsec + 1;
    return (struct timespec){previous->modified.tv_sec + nanoseconds / second_ns,
                             nanoseconds % second_ns};
}

/* Makes the render the latest, unless a later one got there first. Returns whether
 * the file has new content. */
static bool install(struct rendering *rendering, struct render *render)
{
    struct inode_table *inodes = &rendering->filesystem->inodes;
    struct version *fresh = render->version;
    struct version *unneeded = NULL;

    pthread_mutex_lock(&inodes->lock);
    struct render *dropped = *session_dir_slot(rendering->dir, rendering->view->number);
    struct version *previous = dropped ? dropped->version : NULL;
    const bool is_overtaken = dropped && dropped->sequence > render->sequence;
    const bool is_same = previous && previous->has_failed == fresh->has_failed &&
                         text_equals(version_text(previous), version_text(fresh));
    fresh->modified = is_same ? previous->modified : next_modification(previous);
    if (is_same && !previous->was_written) {
        unneeded = fresh;
        render->version = version_hold(previous);
    }
    rendering->version = version_hold(is_overtaken ? previous : render->version);
    if (is_overtaken) {
        dropped = render;
    } else {
        if (dropped)
            render_unlist(inodes, dropped);
        render_list(inodes, render);
    }
    pthread_mutex_unlock(&inodes->lock);

    if (previous && !is_same && !is_overtaken)
        invalidator_announce(&rendering->filesystem->invalidator, previous);
    request_maintenance(rendering->filesystem, inodes->cached_bytes > MOST_CACHED_BYTES);
    version_release(inodes, unneeded, 1);
    render_release(inodes, dropped);
    return !is_same && !is_overtaken;
}

static struct version *new_version(const struct rendering *rendering, struct text content)
{
    const struct view *view = rendering->view;
    struct version *version =
        version_new(&rendering->filesystem->inodes, (struct inode){INODE_GENERATED, rendering->dir},
                    view->number, content);
    if (version)
        memcpy(version->server, view->server, sizeof version->server);
    return version;
}

static int give_pending_version(struct rendering *rendering)
{
    rendering->version = new_version(rendering, text_of(""));
    if (!rendering->version)
        return -ENOMEM;
    rendering->version->is_pending = true;
    rendering->version->modified = rendering->filesystem->mounted;
    return 0;
}

/* The kernel serves most reads without us, so what the log records is the making of a version. */
static int log_new_version(void *context)
{
    const struct rendering *rendering = context;
    struct access_record record;
    if (!access_record_of_view(rendering->view, rendering->result, &record))
        return 0;
    if (!record.client && rendering->dir->kind == DIR_OF_PROCESS)
        record.client = client_of_process(session_dir_pid(rendering->dir));
    return access_log_add(&rendering->filesystem->config->state, &record);
}

static int store_render(struct rendering *rendering, struct render draft,
                        const struct stamps *stamps, struct text content, bool has_failed)
{
    struct render *render = malloc(sizeof *render + stamps->paths.size);
    draft.version = render ? new_version(rendering, content) : NULL;
    if (!draft.version) {
        free(render);
        return -ENOMEM;
    }
    draft.process = stamps->process;
    draft.is_volatile = stamps->is_volatile;
    draft.stamps_size = stamps->paths.size;
    draft.version->has_failed = has_failed;
    *render = draft;
    memcpy(render->stamps, buffer_text(&stamps->paths).data, stamps->paths.size);
    if (rendering->view->kind->secrets == SHOWS_ONE_SERVER) {
        /* A server starts once, so there is no use in caching its secrets. */
        rendering->version = version_hold(render->version);
        render_release(&rendering->filesystem->inodes, render);
    } else if (install(rendering, render)) {
        if (has_failed)
            error_log_add(rendering->dir, rendering->view, content.data);
        else
            arena_run(log_new_version, rendering);
    }
    return 0;
}

static int render_anew(void *context)
{
    struct rendering *rendering = context;
    struct filesystem *filesystem = rendering->filesystem;
    struct render draft = {.references = 1,
                           .sequence = filesystem->next_sequence++,
                           .secrets_generation = secret_cache_generation(&filesystem->secrets)};
    struct files files = {.guard = rendering->guard, .saves = &filesystem->saves};
    struct request request;
    const int error = build_request(rendering, &files, &request);
    if (error < 0)
        return error;

    if (rendering->dir->kind == DIR_OF_PROCESS)
        memcpy(draft.process_digest, digest_of_process(&request.process), SHA256_DIGITS);
    struct result *result = resolve_request(&request, &files);
    if (files.met_a_save && saves_wait(&rendering->tries))
        return -EAGAIN;
    const struct fetch_options options = {&filesystem->secrets.interface, rendering->may_fetch,
                                          .is_daemon = true,
                                          .lock_folder = state_fetch_locks(request.state)};
    if (!view_fetch_secrets(rendering->view, result, &options))
        return give_pending_version(rendering);
    if (!table_first(&result->inputs.secrets) && !table_first(&result->tokens))
        draft.secrets_generation = 0;

    struct findings notes = {0};
    struct text content;
    const bool has_failed = view_generate(rendering->view, result, &notes, &content) < 0;
    if (has_failed)
        content = failure_text(findings_have_error(&notes) ? &notes : &result->findings);
    rendering->result = result;
    return store_render(rendering, draft, &files.stamps, content, has_failed);
}

static int render_when_saved(struct rendering *rendering)
{
    int error;
    do
        error = arena_run(render_anew, rendering);
    while (error == -EAGAIN);
    return error;
}

int cache_fetch_version(struct filesystem *filesystem, struct session_dir *dir,
                        const struct view *view, struct guard *guard, struct version **version)
{
    struct rendering rendering = {filesystem, dir, view, guard, .may_fetch = true};
    const int error = render_when_saved(&rendering);
    if (error == 0)
        *version = rendering.version;
    return error;
}

static int check_process(void *context)
{
    const struct rendering *rendering = context;
    struct process_env now;
    return process_inspect(session_dir_pid(rendering->dir), &now) == 0 &&
           strcmp(digest_of_process(&now), rendering->known_process_digest) == 0;
}

/* No event reports a chdir() or an exec(), so a process is looked at each time. */
static bool process_is_unchanged(struct rendering *rendering, const struct render *render)
{
    rendering->known_process_digest = render->process_digest;
    return rendering->dir->kind != DIR_OF_PROCESS || arena_run(check_process, rendering) == 1;
}

bool cache_refresh(struct filesystem *filesystem, const struct render *render, struct guard *guard)
{
    const struct view view = version_view(render->version);
    struct rendering rendering = {filesystem, render->version->inode.dir, &view, guard};
    const int error = render_when_saved(&rendering);
    const bool is_known = error == 0 && !rendering.version->is_pending;
    version_release(&filesystem->inodes, rendering.version, 1);
    return is_known;
}

int cache_current_version(struct filesystem *filesystem, struct session_dir *dir,
                          const struct view *view, struct guard *guard, struct version **version)
{
    struct rendering rendering = {filesystem, dir, view, guard};
    struct render *render = latest_render(&rendering);
    if (render)
        render->readers++;
    if (cache_is_fresh(filesystem, render, guard) && process_is_unchanged(&rendering, render))
        rendering.version = version_hold(render->version);
    const int error = rendering.version ? 0 : render_when_saved(&rendering);
    if (render)
        render->readers--;
    render_release(&filesystem->inodes, render);

    if (error == 0)
        *version = rendering.version;
    else if (error == -ENOENT)
        session_dir_forget_renders(&filesystem->inodes, dir);
    else
        error_log_add(dir, view, strerrordesc_np(-error));
    return error;
}
