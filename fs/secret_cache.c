#include "fs/secret_cache.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "core/secrets/call.h"
#include "fs/threads.h"

/* A value can last as long as the runs that use it, its holders. They are checked this often. */
enum { MOST_HOLDERS = 32, HELD_SECONDS = 60 };

struct cache_entry {
    LIST_ENTRY(cache_entry) link;
    char key[CACHE_KEY_DIGITS + 1];
    struct cached_secret outcome;
    double expires;
    struct process_id holders[MOST_HOLDERS];
    char bytes[];
};

static void hold(struct cache_entry *entry, struct process_id holder)
{
    struct process_id *free_place = NULL;
    for (struct process_id *place = entry->holders;
         holder.pid && place < entry->holders + MOST_HOLDERS; place++) {
        if (place->pid == holder.pid && place->started == holder.started)
            return;
        if (!free_place && (!place->pid || !process_is_running(*place)))
            free_place = place;
    }
    if (free_place)
        *free_place = holder;
}

static bool is_held(const struct cache_entry *entry)
{
    for (size_t i = 0; entry->outcome.lasts_for_run && i < MOST_HOLDERS; i++)
        if (entry->holders[i].pid && process_is_running(entry->holders[i]))
            return true;
    return false;
}

/* Drops the expired entries, and those with the prefix if one is given. It needs the lock. */
static bool prune(struct daemon_secret_cache *cache, const char *key_prefix)
{
    const double now = clock_seconds();
    double first = 0;
    bool has_changed = false;
    for (struct cache_entry *entry = LIST_FIRST(&cache->all), *next; entry; entry = next) {
        next = LIST_NEXT(entry, link);
        if (entry->expires <= now && is_held(entry))
            entry->expires = now + HELD_SECONDS;
        if (entry->expires > now &&
            !(key_prefix && text_starts_with(text_of(entry->key), key_prefix))) {
            first = first == 0 || entry->expires < first ? entry->expires : first;
            continue;
        }
        LIST_REMOVE(entry, link);
        free(entry);
        has_changed = true;
    }
    cache->first_expiry = first;
    cache->generation += has_changed;
    return has_changed;
}

void secret_cache_forget(struct daemon_secret_cache *cache, const char *key_prefix)
{
    pthread_mutex_lock(&cache->lock);
    const bool has_changed = prune(cache, key_prefix);
    pthread_mutex_unlock(&cache->lock);
    if (has_changed)
        cache->on_change(cache->context);
}

uint64_t secret_cache_generation(struct daemon_secret_cache *cache)
{
    const double expiry = cache->first_expiry;
    if (expiry > 0 && expiry <= clock_seconds())
        secret_cache_forget(cache, NULL);
    return cache->generation;
}

static void *wipe_when_due(void *context)
{
    struct daemon_secret_cache *cache = context;
    pthread_mutex_lock(&cache->lock);
    while (!cache->must_stop) {
        thread_wait(&cache->changed, &cache->lock,
                    cache->first_expiry > 0 ? cache->first_expiry - clock_seconds()
                                            : WAIT_FOR_EVER);
        pthread_mutex_unlock(&cache->lock);
        secret_cache_generation(cache);
        pthread_mutex_lock(&cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

static bool get(struct secret_cache *interface, const char *key, struct process_id holder,
                struct cached_secret *outcome)
{
    struct daemon_secret_cache *cache = (struct daemon_secret_cache *)interface;
    char copy[LIMIT_SECRET_BYTES];
    bool is_found = false;
    secret_cache_generation(cache);
    pthread_mutex_lock(&cache->lock);
    struct cache_entry *entry;
    LIST_FOREACH(entry, &cache->all, link)
        if (strcmp(entry->key, key) == 0) {
            hold(entry, holder);
            *outcome = entry->outcome;
            memcpy(copy, entry->bytes, outcome->text.size);
            is_found = true;
        }
    pthread_mutex_unlock(&cache->lock);
    if (is_found) {
        outcome->text.data = text_string((struct text){copy, outcome->text.size});
        explicit_bzero(copy, outcome->text.size);
    }
    return is_found;
}

static void put(struct secret_cache *interface, const char *key, struct process_id holder,
                const struct cached_secret *outcome)
{
    struct daemon_secret_cache *cache = (struct daemon_secret_cache *)interface;
    const bool fits = outcome->text.size <= LIMIT_SECRET_BYTES && strlen(key) == CACHE_KEY_DIGITS;
    struct cache_entry *entry = fits ? malloc(sizeof *entry + outcome->text.size) : NULL;
    if (!entry)
        return;
    *entry = (struct cache_entry){
        .outcome = *outcome, .expires = clock_seconds() + outcome->seconds, .holders = {holder}};
    memcpy(entry->key, key, sizeof entry->key);
    mlock(entry->bytes, outcome->text.size);
    memcpy(entry->bytes, outcome->text.data, outcome->text.size);

    pthread_mutex_lock(&cache->lock);
    prune(cache, key);
    LIST_INSERT_HEAD(&cache->all, entry, link);
    prune(cache, NULL);
    cache->generation++;
    if (!cache->has_wiper)
        cache->has_wiper = thread_start(&cache->wiper, wipe_when_due, cache) == 0;
    pthread_cond_signal(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
    cache->on_change(cache->context);
}

void secret_cache_init(struct daemon_secret_cache *cache, void (*on_change)(void *context),
                       void *context)
{
    *cache = (struct daemon_secret_cache){
        {get, put},      PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
        .generation = 1, .on_change = on_change,    .context = context};
}

void secret_cache_destroy(struct daemon_secret_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    cache->must_stop = true;
    prune(cache, "");
    pthread_cond_signal(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
    if (cache->has_wiper)
        pthread_join(cache->wiper, NULL);
}
