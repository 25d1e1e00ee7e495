#include "core/secrets/fetch.h"

#include <errno.h>

#include "core/base/digest.h"
#include "core/base/path.h"
#include "core/system/child.h"
#include "core/system/io.h"
#include "core/system/private_file.h"

/* A failure is remembered, so that a client in a crash loop cannot use up a manager's quota. */
enum { DEFAULT_TTL_SECONDS = 900, FAILURE_SECONDS = 10 };
static const double lock_retry_seconds = 0.02;

struct wanted {
    struct secret *secret;
    const char *key;
};

/* One call, for all the secrets that it serves. */
struct pending_call {
    VECTOR(struct wanted) wanted;
    string_list argv;
    const char *digest;
    const struct manager *manager;
    int *lock;
    double stops_waiting_at; /* for another process's fetch; 0 until it has met one */
    struct call call;
    enum { WAITING, RUNNING, DONE } state;
};

struct fetch {
    const struct fetch_options *options;
    const struct caller *caller;
    struct process_id run;
    VECTOR(struct pending_call) calls;
};

static const char *take_value(struct secret *secret, struct text value)
{
    if (value.size == 0)
        return "its value is empty";
    if (value.size > LIMIT_SECRET_BYTES)
        return format("its value is past the limit of %d bytes", LIMIT_SECRET_BYTES);
    if (!text_is_utf8(value))
        return "its value is not UTF-8";
    secret->value = value;
    return NULL;
}

static const char *read_named_file(const struct secret *secret, struct files *files,
                                   struct text *content)
{
    struct file file;
    const int error = files_read(files, secret_path(secret), &file);
    if (error < 0)
        return format("%s: %s", secret_path(secret), file_fault(error).cause);
    *content = file.content;
    return NULL;
}

void secret_read_file(struct secret *secret, struct files *files)
{
    if (secret_is_resolved(secret) || secret->manager != &file_manager)
        return;
    struct text content = text_of("");
    secret->failure = read_named_file(secret, files, &content);
    text_skip(&content, "\xef\xbb\xbf");
    drop_final_newline(&content);
    if (!secret->failure)
        secret->failure = take_value(secret, content);
}

/* With a terminal a failure is tried again, since unlocking may be all that it lacked. */
static bool take_from_cache(const struct fetch *fetch, const struct wanted *wanted)
{
    struct secret_cache *cache = fetch->options->cache;
    struct cached_secret cached;
    if (!cache || !cache->get(cache, wanted->key, fetch->run, &cached) ||
        (cached.has_failed && fetch->options->has_terminal))
        return false;
    if (cached.has_failed)
        wanted->secret->failure = text_string(cached.text);
    else
        wanted->secret->value = cached.text;
    return true;
}

/* It rounds down, as the current second may be nearly over. */
static double seconds_until(int64_t moment)
{
    const int64_t seconds = moment - clock_date() - 1;
    return seconds > 0 ? (double)seconds : 0;
}

static struct cached_secret outcome_of(const struct fetch *fetch, const struct secret *secret)
{
    const double asked = fetch->options->keep_seconds;
    if (secret->failure)
        return (struct cached_secret){true, text_of(secret->failure), FAILURE_SECONDS};
    if (secret->good_until)
        return (struct cached_secret){false, secret->value, seconds_until(secret->good_until)};
    if (secret->ttl_seconds >= 0)
        return (struct cached_secret){false, secret->value, secret->ttl_seconds};
    return (struct cached_secret){false, secret->value, asked > 0 ? asked : DEFAULT_TTL_SECONDS,
                                  .lasts_for_run = true};
}

static void finish(const struct fetch *fetch, struct pending_call *pending, const char *failure)
{
    struct secret_cache *cache = fetch->options->cache;
    FOR_EACH(wanted, &pending->wanted) {
        struct secret *secret = wanted->secret;
        if (secret_is_resolved(secret))
            continue;
        struct text output = failure ? text_of("") : buffer_text(&pending->call.child->out);
        secret->failure = !failure && pending->manager->extract
                              ? pending->manager->extract(secret, &output)
                              : failure;
        if (!secret->failure)
            secret->failure = take_value(secret, output);
        const struct cached_secret outcome = outcome_of(fetch, secret);
        if (cache)
            cache->put(cache, wanted->key, fetch->run, &outcome);
    }
    arena_close(pending->lock);
    pending->state = DONE;
}

static bool is_unlocked(const struct fetch *fetch, const struct manager *manager)
{
    FOR_EACH(pending, &fetch->calls)
        if (pending->state == DONE && pending->manager == manager &&
            pending->wanted.items->secret->value.data)
            return true;
    return !manager->unlocks_once;
}

static bool has_room_for(const struct fetch *fetch, const struct pending_call *pending)
{
    size_t running = 0;
    size_t running_alike = 0;
    FOR_EACH(other, &fetch->calls) {
        running += other->state == RUNNING;
        running_alike += other->state == RUNNING && other->manager == pending->manager;
    }
    const size_t most = !is_unlocked(fetch, pending->manager) ? 1
                        : pending->manager->most_at_once      ? pending->manager->most_at_once
                                                              : MOST_CHILDREN;
    return running < MOST_CHILDREN && running_alike < most;
}

static bool lacks_terminal(const struct fetch *fetch, const struct manager *manager)
{
    if (!fetch->options->is_daemon || !manager->headless_auth_variables)
        return false;
    for (const char *const *name = manager->headless_auth_variables; *name; name++)
        if (environment_setting(fetch->caller->environment, *name))
            return false;
    return true;
}

/* Without a lock the worst that happens is a second fetch. */
static bool is_fetched_elsewhere(const struct fetch *fetch, const struct pending_call *pending)
{
    const char *folder = fetch->options->cache ? fetch->options->lock_folder : NULL;
    return folder &&
           private_try_lock(path_join(folder, pending->digest), pending->lock) == -EWOULDBLOCK;
}

/* If a manager hangs before it is unlocked, each call in the queue would wait as long in turn. */
static const char *hang_before_unlock(const struct fetch *fetch, const struct manager *manager)
{
    if (!is_unlocked(fetch, manager))
        FOR_EACH(pending, &fetch->calls)
            if (pending->manager == manager && pending->call.has_timed_out)
                return pending->call.failure;
    return NULL;
}

static bool take_all_from_cache(const struct fetch *fetch, const struct pending_call *pending)
{
    bool has_all = true;
    FOR_EACH(wanted, &pending->wanted)
        has_all &= take_from_cache(fetch, wanted);
    return has_all;
}

static void wait_for_other_fetch(const struct fetch *fetch, struct pending_call *pending)
{
    if (pending->stops_waiting_at == 0)
        pending->stops_waiting_at =
            clock_seconds() + call_timeout(fetch->caller, pending->wanted.items->secret);
    else if (clock_seconds() > pending->stops_waiting_at)
        finish(fetch, pending, format("%s gave no answer in time", pending->argv.items[0]));
}

/* Time in our own queue does not count, since each call before it has a limit. */
static void try_to_start(const struct fetch *fetch, struct pending_call *pending)
{
    if (!has_room_for(fetch, pending))
        return;
    const char *hang = hang_before_unlock(fetch, pending->manager);
    if (is_fetched_elsewhere(fetch, pending)) {
        wait_for_other_fetch(fetch, pending);
    } else if (take_all_from_cache(fetch, pending)) {
        finish(fetch, pending, NULL);
    } else if (lacks_terminal(fetch, pending->manager)) {
        finish(fetch, pending,
               format("%s asks for approval in a terminal", pending->argv.items[0]));
    } else if (hang) {
        finish(fetch, pending, hang);
    } else {
        pending->call = call_start(fetch->caller, pending->wanted.items->secret, pending->argv,
                                   (struct text){0});
        pending->state = RUNNING;
    }
}

/* Returns false once all are done. */
static bool advance(const struct fetch *fetch)
{
    struct child *children[MOST_CHILDREN];
    size_t count = 0;
    double wake_at = 0;
    FOR_EACH(pending, &fetch->calls) {
        if (pending->state == WAITING)
            try_to_start(fetch, pending);
        if (pending->state == RUNNING)
            call_check(fetch->caller, &pending->call);
        if (pending->state == RUNNING && pending->call.is_over)
            finish(fetch, pending, pending->call.failure);
        if (pending->state == RUNNING)
            children[count++] = pending->call.child;
        const double next = pending->state == RUNNING ? pending->call.deadline
                                                      : clock_seconds() + lock_retry_seconds;
        if (pending->state != DONE && (wake_at == 0 || next < wake_at))
            wake_at = next;
    }
    if (wake_at > 0)
        children_wait(children, count, wake_at - clock_seconds());
    return wake_at > 0;
}

static const char *call_digest(const struct secret *secret, struct text followed)
{
    const string_list argv = secret->manager->command(secret);
    return digest_of(text_of(format("%s\n%s\n%s", path_parent(secret->at.file), join(&argv, "\n"),
                                    digest_of(followed))));
}

int *secret_lock_fetch(const struct secret *secret, const char *lock_folder,
                       const struct caller *caller)
{
    int *lock = arena_fd();
    if (!secret->manager || !secret->manager->command || secret->manager->follows_file)
        return lock;
    io_make_folders(lock_folder);
    const char *path = path_join(lock_folder, call_digest(secret, text_of("")));
    const double deadline = clock_seconds() + call_timeout(caller, secret);
    while (private_try_lock(path, lock) == -EWOULDBLOCK && clock_seconds() < deadline)
        children_wait(NULL, 0, lock_retry_seconds);
    return lock;
}

static void want(struct fetch *fetch, struct secret *secret, struct files *files)
{
    struct text followed = text_of("");
    if (secret->manager->follows_file &&
        (secret->failure = read_named_file(secret, files, &followed)))
        return;
    const char *folder = path_parent(secret->at.file);
    const char *digest = call_digest(secret, followed);
    const char *way =
        digest_of(text_of(format("%s %s %g %s", digest, caller_digest(fetch->caller, secret),
                                 secret->ttl_seconds, secret->address ? secret->address : "")));
    const struct wanted wanted = {
        secret, format("%s%.*s", cache_key_prefix(folder, secret->name), CACHE_PART_DIGITS, way)};
    if (take_from_cache(fetch, &wanted) || !fetch->options->may_fetch)
        return;
    struct pending_call *pending = NULL;
    FOR_EACH(other, &fetch->calls)
        pending = strcmp(other->digest, digest) == 0 ? other : pending;
    if (!pending) {
        const struct pending_call made = {.argv = secret->manager->command(secret),
                                          .digest = digest,
                                          .manager = secret->manager,
                                          .lock = arena_fd()};
        pending = VECTOR_ADD(&fetch->calls);
        *pending = made;
    }
    *VECTOR_ADD(&pending->wanted) = wanted;
}

void secrets_fetch(const secret_list *secrets, const struct fetch_options *options,
                   const struct caller *caller, struct files *files)
{
    struct fetch fetch = {options, caller, files->stamps.process};
    FOR_EACH(secret, secrets) {
        secret_read_file(*secret, files);
        if (!secret_is_resolved(*secret) && (*secret)->manager->command)
            want(&fetch, *secret, files);
    }
    if (fetch.calls.count > 0 && options->cache && options->lock_folder)
        io_make_folders(options->lock_folder);
    while (advance(&fetch))
        continue;
}
