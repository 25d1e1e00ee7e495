#include "core/secrets/fetch.h"

#include <errno.h>
#include <sys/param.h>

#include "core/base/digest.h"
#include "core/base/path.h"

/* A failure is remembered, so that a client in a crash loop cannot use up a manager's quota. */
enum { DEFAULT_TTL_SECONDS = 900, FAILURE_SECONDS = 10 };
static const double lock_retry_seconds = 0.02;

struct wanted {
    struct secret *secret;
    const char *request, *key;
};

/* One call, for all the secrets that it serves. */
struct pending_call {
    VECTOR(struct wanted) wanted;
    const struct secret *first; /* The call has this secret's manager, folder and time-out. */
    string_list argv;
    const char *digest;
    int *lock;
    /* when it gives up waiting for another process's fetch; 0 if it has met none */
    double stops_waiting_at;
    struct call call;
    enum { WAITING, RUNNING, DONE } state;
};

struct fetch {
    const struct fetch_options *options;
    const struct caller *caller;
    struct process_id run;
    struct secret_cache *cache; /* NULL if there is none, or it cannot be trusted */
    struct text revisions;      /* It has no data until a secret needs it. */
    VECTOR(struct pending_call) calls;
};

/* Takes the secret's value out of its manager's output, or returns why it cannot. */
static const char *take_value(struct secret *secret, struct text value)
{
    const char *failure =
        secret->manager->extract ? secret->manager->extract(secret, &value) : NULL;
    if (failure || value.size == 0)
        return failure ? failure : "its value is empty";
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
    text_skip(&content, BYTE_ORDER_MARK);
    if (!secret->failure)
        secret->failure = take_value(secret, text_without_newline(content));
}

/*
 * A caller with a terminal ignores a cached failure, since the manager may only have needed
 * unlocking.
 */
static bool take_from_cache(const struct fetch *fetch, const struct wanted *wanted)
{
    struct cached_secret cached;
    if (!fetch->cache || !fetch->cache->get(fetch->cache, wanted->key, fetch->run, &cached) ||
        (cached.has_failed && fetch->options->has_terminal))
        return false;
    if (cached.has_failed)
        wanted->secret->failure = text_string(cached.text);
    else
        wanted->secret->value = cached.text;
    return true;
}

static struct cached_secret outcome_of(const struct fetch *fetch, const struct secret *secret)
{
    if (secret->failure)
        return (struct cached_secret){true, text_of(secret->failure), FAILURE_SECONDS};
    /* A token's time is rounded down, as the current second may be nearly over. */
    const int64_t left = secret->good_until - clock_date() - 1;
    if (secret->good_until)
        return (struct cached_secret){false, secret->value, (double)MAX(left, 0)};
    if (secret->ttl_seconds >= 0)
        return (struct cached_secret){false, secret->value, secret->ttl_seconds};
    const double asked = fetch->options->keep_seconds;
    return (struct cached_secret){false, secret->value, asked > 0 ? asked : DEFAULT_TTL_SECONDS,
                                  .lasts_for_run = true};
}

static void finish(const struct fetch *fetch, struct pending_call *pending, const char *failure)
{
    FOR_EACH(wanted, &pending->wanted) {
        struct secret *secret = wanted->secret;
        if (secret_is_resolved(secret))
            continue;
        secret->failure =
            failure ? failure : take_value(secret, buffer_text(&pending->call.child->out));
        const struct cached_secret outcome = outcome_of(fetch, secret);
        if (fetch->cache)
            fetch->cache->put(fetch->cache, wanted->key, fetch->run, &outcome);
    }
    arena_close(pending->lock);
    pending->state = DONE;
}

static bool can_go_without_terminal(const struct fetch *fetch, const struct manager *manager)
{
    for (const char *const *name = manager->headless_auth_variables; name && *name; name++)
        if (environment_setting(fetch->caller->environment, *name))
            return true;
    return !manager->headless_auth_variables;
}

static const char *lock_path(const struct state *state, const char *digest)
{
    const char *folder = path_join(state->folder, "fetching");
    io_make_folders(folder);
    return path_join(folder, digest);
}

/*
 * A command may store a new value while a call waits for its lock. Under their old keys, the calls
 * that waited would miss each other's answers and ask the manager one by one. Returns whether any
 * key was outdated.
 */
static bool renew_keys(const struct fetch *fetch, const struct pending_call *pending)
{
    struct text revisions;
    if (pending->stops_waiting_at == 0 ||
        cache_read_revisions(fetch->cache->state, &(struct files){0}, &revisions) < 0)
        return false;
    bool was_outdated = false;
    FOR_EACH(wanted, &pending->wanted) {
        was_outdated |= !cache_key_is_current(wanted->key, revisions);
        wanted->key = cache_key(wanted->secret, revisions, wanted->request);
    }
    return was_outdated;
}

static bool take_all_from_cache(const struct fetch *fetch, const struct pending_call *pending)
{
    bool has_all = true;
    renew_keys(fetch, pending);
    FOR_EACH(wanted, &pending->wanted)
        has_all &= take_from_cache(fetch, wanted);
    return has_all;
}

/* A new revision shows that the manager answers whoever has the lock, so the wait starts over. */
static void wait_for_other_fetch(const struct fetch *fetch, struct pending_call *pending)
{
    if (clock_seconds() <= pending->stops_waiting_at)
        return;
    if (pending->stops_waiting_at == 0 || renew_keys(fetch, pending))
        pending->stops_waiting_at = clock_seconds() + call_timeout(fetch->caller, pending->first);
    else
        finish(fetch, pending, format("%s gave no answer in time", pending->argv.items[0]));
}

/*
 * Until a manager that may ask for a passphrase has answered, it gets one call at a time. If that
 * one hangs, each of the others would wait as long in turn, so they take its failure in `*hang`.
 */
static bool has_room(const struct fetch *fetch, const struct manager *manager, const char **hang)
{
    size_t running = 0, running_alike = 0;
    bool is_unlocked = !manager->unlocks_once;
    FOR_EACH(other, &fetch->calls) {
        running += other->state == RUNNING;
        if (other->first->manager != manager)
            continue;
        running_alike += other->state == RUNNING;
        is_unlocked |= other->state == DONE && other->first->value.data;
        *hang = other->call.has_timed_out ? other->call.failure : *hang;
    }
    *hang = is_unlocked ? NULL : *hang;
    const size_t most = is_unlocked ? manager->most_at_once : 1;
    return running < MOST_CHILDREN && (most == 0 || running_alike < most);
}

/* A call that waits for room has no time limit yet, since each call before it has one. */
static void try_to_start(const struct fetch *fetch, struct pending_call *pending)
{
    const char *hang = NULL;
    if (!has_room(fetch, pending->first->manager, &hang))
        return;
    /* If locking fails for another reason than a fetch elsewhere, the worst is a second fetch. */
    if (fetch->cache && private_lock(lock_path(fetch->cache->state, pending->digest), 0,
                                     pending->lock) == -EWOULDBLOCK) {
        wait_for_other_fetch(fetch, pending);
    } else if (take_all_from_cache(fetch, pending) || hang) {
        finish(fetch, pending, hang);
    } else if (fetch->options->is_daemon &&
               !can_go_without_terminal(fetch, pending->first->manager)) {
        finish(fetch, pending,
               format("%s asks for approval in a terminal", pending->argv.items[0]));
    } else {
        pending->call = call_start(fetch->caller, pending->first, pending->argv, (struct text){0});
        pending->state = RUNNING;
    }
}

/*
 * Starts, checks and finishes the calls, and then waits for the next event. Returns false once all
 * are done.
 */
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
        if (pending->state == RUNNING) {
            children[count++] = pending->call.child;
            wake_at = deadline_earlier(wake_at, pending->call.deadline);
        } else if (pending->state == WAITING) {
            wake_at = deadline_earlier(wake_at, clock_seconds() + lock_retry_seconds);
        }
    }
    if (wake_at > 0)
        children_wait_until(children, count, wake_at);
    return wake_at > 0;
}

/* Names a call, and its lock. `followed` is the content of the file that the call reads, if any. */
static const char *call_digest(const struct secret *secret, struct text followed)
{
    const string_list argv = secret->manager->command(secret);
    return digest_of(text_of(format("%s\n%s\n%s", path_parent(secret->at.file), join(&argv, "\n"),
                                    digest_of(followed))));
}

int *secret_lock_fetch(const struct secret *secret, const struct state *state,
                       const struct caller *caller)
{
    int *lock = arena_fd();
    private_lock(lock_path(state, call_digest(secret, text_of(""))), call_timeout(caller, secret),
                 lock);
    return lock;
}

/* Takes the secret from the cache, or else adds it to the call that will fetch it. */
static void want(struct fetch *fetch, struct secret *secret, struct files *files)
{
    struct text followed = text_of("");
    if (secret->manager->follows_file &&
        (secret->failure = read_named_file(secret, files, &followed)))
        return;
    if (fetch->cache && !fetch->revisions.data &&
        cache_read_revisions(fetch->cache->state, files, &fetch->revisions) < 0)
        fetch->cache = NULL;
    const char *digest = call_digest(secret, followed);
    const char *request = format("%s %s %g %s", digest, caller_digest(fetch->caller, secret),
                                 secret->ttl_seconds, secret->name);
    const struct wanted wanted = {secret, request, cache_key(secret, fetch->revisions, request)};
    if (take_from_cache(fetch, &wanted) || !fetch->options->may_fetch)
        return;
    struct pending_call *pending = NULL;
    FOR_EACH(other, &fetch->calls)
        pending = strcmp(other->digest, digest) == 0 ? other : pending;
    if (!pending) {
        pending = VECTOR_ADD(&fetch->calls);
        *pending = (struct pending_call){
            .first = secret, secret->manager->command(secret), digest, arena_fd()};
    }
    *VECTOR_ADD(&pending->wanted) = wanted;
}

void secrets_fetch(const secret_list *secrets, const struct fetch_options *options,
                   const struct caller *caller, struct files *files)
{
    struct fetch fetch = {options, caller, files->stamps.process, options->cache};
    FOR_EACH(secret, secrets) {
        secret_read_file(*secret, files);
        if (!secret_is_resolved(*secret) && (*secret)->manager->command)
            want(&fetch, *secret, files);
    }
    while (advance(&fetch))
        continue;
}

const char *secret_store_read(const struct caller *caller, const struct secret *item,
                              struct text *value)
{
    struct secret copy = *item, *wanted = &copy;
    const struct fetch_options options = {.may_fetch = true, .has_terminal = caller->has_terminal};
    secrets_fetch(&(secret_list){&wanted, 1}, &options, caller, &(struct files){0});
    *value = copy.value;
    return copy.failure;
}

const char *secret_store_write(const struct caller *caller, const struct secret *item,
                               struct text value)
{
    const struct manager *store = item->manager;
    if (store->holds_one_line && text_contains(value, "\n"))
        return "it has several lines, and only the first would be read";
    if (store->longest_value && value.size > store->longest_value)
        return "it is too long";
    const struct text input =
        store->holds_one_line ? text_of(format("%s\n", text_string(value))) : value;
    const char *failure =
        call_run(caller, item, store->store_command(item->address), input).failure;
    struct text stored;
    if (!failure)
        failure = secret_store_read(caller, item, &stored);
    return failure || text_equals(stored, value) ? failure : "it does not read back as it was sent";
}

const char *secret_store_remove(const struct caller *caller, const struct secret *item)
{
    string_list command = string_list_of(item->manager->remove_words);
    string_list_add(&command, item->address);
    return call_run(caller, item, command, (struct text){0}).failure;
}
