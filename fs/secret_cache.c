/* The fetched secrets, in locked memory, and the attributes by which commands reach them. */
#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "core/secrets/call.h"
#include "fs/filesystem.h"

/* A value can last as long as the runs that use it. They are checked this often. */
enum { MOST_RUNS = 32, HELD_SECONDS = 60 };

struct cache_entry {
    LIST_ENTRY(cache_entry) link;
    char key[CACHE_KEY_DIGITS + 1];
    struct cached_secret outcome;
    double expires;
    struct process_id runs[MOST_RUNS];
    char bytes[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, cache_entry) entries;
static atomic_uint_fast64_t generation = 1;
static _Atomic double first_expiry;

/* Notes that this run uses the entry, in the place of a run that has ended if need be. */
static void hold(struct cache_entry *entry, struct process_id run)
{
    struct process_id *free_place = NULL;
    for (struct process_id *place = entry->runs; run.pid && place < entry->runs + MOST_RUNS;
         place++) {
        if (place->pid == run.pid && place->started == run.started)
            return;
        if (!free_place && (!place->pid || !process_is_running(*place)))
            free_place = place;
    }
    if (free_place)
        *free_place = run;
}

static bool is_held(const struct cache_entry *entry)
{
    for (size_t i = 0; entry->outcome.lasts_for_run && i < MOST_RUNS; i++)
        if (entry->runs[i].pid && process_is_running(entry->runs[i]))
            return true;
    return false;
}

/* Wipes as secret_cache_wipe() does. In the same step it adds an entry, unless that is NULL. */
static void update(const char *prefix, struct text revisions, struct cache_entry *added)
{
    const double now = clock_seconds();
    double first = 0;
    bool has_changed = added != NULL;
    pthread_mutex_lock(&lock);
    if (added)
        LIST_INSERT_HEAD(&entries, added, link);
    for (struct cache_entry *entry = LIST_FIRST(&entries), *next; entry; entry = next) {
        next = LIST_NEXT(entry, link);
        if (entry->expires <= now && is_held(entry))
            entry->expires = now + HELD_SECONDS;
        if (entry->expires <= now ||
            (entry != added && prefix && starts_with(entry->key, prefix)) ||
            (revisions.data && !cache_key_is_current(entry->key, revisions))) {
            LIST_REMOVE(entry, link);
            free(entry);
            has_changed = true;
        } else {
            first = deadline_earlier(first, entry->expires);
        }
    }
    generation += has_changed;
    first_expiry = first;
    pthread_mutex_unlock(&lock);
    if (has_changed)
        request_maintenance();
}

void secret_cache_wipe(const char *prefix, struct text revisions)
{
    update(prefix, revisions, NULL);
}

uint64_t secret_cache_generation(void)
{
    if (deadline_has_passed(first_expiry))
        secret_cache_wipe(NULL, (struct text){0});
    return generation;
}

double secret_cache_first_expiry(void)
{
    return first_expiry;
}

static bool get(struct secret_cache *cache, const char *key, struct process_id run,
                struct cached_secret *outcome)
{
    (void)cache;
    /* The value passes through the stack, since the arena must not be used under the lock. */
    char copy[LIMIT_SECRET_BYTES];
    secret_cache_generation(); /* This wipes what has expired. */
    pthread_mutex_lock(&lock);
    struct cache_entry *entry = LIST_FIRST(&entries);
    while (entry && strcmp(entry->key, key) != 0)
        entry = LIST_NEXT(entry, link);
    if (entry) {
        hold(entry, run);
        *outcome = entry->outcome;
        memcpy(copy, entry->bytes, outcome->text.size);
    }
    pthread_mutex_unlock(&lock);
    if (!entry)
        return false;
    outcome->text.data = text_string((struct text){copy, outcome->text.size});
    explicit_bzero(copy, outcome->text.size);
    return true;
}

static void put(struct secret_cache *cache, const char *key, struct process_id run,
                const struct cached_secret *outcome)
{
    (void)cache;
    const bool fits = outcome->text.size <= LIMIT_SECRET_BYTES && strlen(key) == CACHE_KEY_DIGITS;
    struct cache_entry *entry = fits ? malloc(sizeof *entry + outcome->text.size) : NULL;
    if (!entry)
        return;
    *entry = (struct cache_entry){
        .outcome = *outcome, .expires = clock_seconds() + outcome->seconds, .runs = {run}};
    memcpy(entry->key, key, sizeof entry->key);
    mlock(entry->bytes, outcome->text.size);
    memcpy(entry->bytes, outcome->text.data, outcome->text.size);
    update(key, (struct text){0}, entry);
}

struct secret_cache fetched_secrets = {get, put, &this_mount.config.state};

/* A secret's attribute is named KEY.PID.START, where the last two name a run. */
static struct process_id split_name(const char *name, const char **key)
{
    struct text rest = text_of(name);
    *key = text_string(text_take_until(&rest, '.'));
    const pid_t pid = (pid_t)strtol(text_take_until(&rest, '.').data, NULL, 10);
    return (struct process_id){pid, strtoull(rest.data, NULL, 10)};
}

/* A named session has the daemon's environment, which /proc does not show to a command. */
static struct text own_process(void)
{
    const struct process_env *process = &this_mount.config.process;
    struct buffer block = {0};
    buffer_add_terminated(&block, process->directory);
    const string_list variables = environment_entries(&process->environment);
    FOR_EACH(variable, &variables)
        buffer_add_terminated(&block, *variable);
    return buffer_text(&block);
}

int attribute_get(const char *name, size_t room, struct text *value)
{
    const char *key;
    const struct process_id run = split_name(name + strlen("user."), &key);
    struct cached_secret outcome;
    if (strcmp(name, PROTOCOL_ATTRIBUTE) == 0)
        *value = text_of(format("%c", PROTOCOL_VERSION));
    else if (starts_with(name, PROCESS_ATTRIBUTE))
        *value =
            text_slice(own_process(), strtoul(name + strlen(PROCESS_ATTRIBUTE), NULL, 10), room);
    else if (get(&fetched_secrets, key, run, &outcome))
        *value = cached_secret_encode(&outcome);
    else
        return -ENODATA;
    return room == 0 || value->size > room ? -ERANGE : 0;
}

int attribute_set(const char *name, struct text value)
{
    const char *key;
    const struct process_id run = split_name(name + strlen("user."), &key);
    struct cached_secret outcome;
    if (!cached_secret_decode(value, &outcome))
        return -EINVAL;
    put(&fetched_secrets, key, run, &outcome);
    return 0;
}
