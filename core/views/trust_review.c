#include "core/views/trust_review.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/written.h"

struct review {
    const struct entry *entry;
    struct table seen;
    string_list names;
    string_list files;
    bool hides_text;
};

static void collect_names(struct review *review, struct text text)
{
    struct token token;
    while (text.size > 0 && reference_scan(&text, review->entry->dialect->syntax, &token) == 0) {
        if (token.kind != TOKEN_TEXT && !table_get(&review->seen, token.name)) {
            table_put(&review->seen, token.name, review);
            string_list_add(token.kind == TOKEN_FILE ? &review->files : &review->names,
                            text_label(token.name));
        }
        if (token.has_default)
            collect_names(review, token.default_text);
    }
}

static const char *shows_nul(struct text text, size_t index)
{
    return text.data[index] == '\0' ? "\\x00" : NULL;
}

static json_t *show_scalar(void *context, const struct node *scalar, const struct place *place)
{
    struct review *review = context;
    collect_names(review, scalar->text);
    const struct text shown = written_masked(review->entry, scalar->text, place);
    review->hides_text |= text_contains(shown, "<redacted>");
    return json_from_text(text_escaped(shown, shows_nul));
}

static void add_row(string_list *page, const char *heading, const char *value)
{
    if (value)
        string_list_add(page, format("%-9s  %s", heading, printable(value)));
}

static const char *command_line(const json_t *entry)
{
    const char *command = json_member_string(entry, "command");
    if (!command)
        return NULL;
    string_list argv = {0};
    string_list_add(&argv, path_quoted(command));
    const json_t *args = json_object_get(entry, "args");
    for (size_t i = 0; i < json_array_size(args); i++)
        string_list_add(&argv, path_quoted(json_string_value(json_array_get(args, i))));
    return join(&argv, " ");
}

static void add_pairs(string_list *page, const char *heading, json_t *map)
{
    for (void *at = json_object_iter(map); at; at = json_object_iter_next(map, at))
        add_row(page, heading,
                format("%s=%s", json_object_iter_key(at),
                       json_string_value(json_object_iter_value(at))));
}

/* A helper runs a command, and a client's own keys may widen what the server is allowed. */
static void add_other_keys(string_list *page, json_t *entry)
{
    static const char *const shown_elsewhere[] = {
        "command", "args", "cwd", "env", "envFile", "url", "headers", "type", "description", NULL};
    const char *key;
    json_t *value;
    json_object_foreach(entry, key, value)
        if (!is_one_of(key, shown_elsewhere))
            add_row(page, strcasestr(key, "helper") ? "runs" : "sets",
                    format("%s: %s", key,
                           json_is_string(value) ? json_string_value(value) : json_line(value)));
}

static void add_server(string_list *page, const struct entry *server)
{
    struct review review = {server};
    json_t *entry = node_to_json(server->node, show_scalar, &review);
    add_row(page, "runs", command_line(entry));
    add_row(page, "in", json_member_string(entry, "cwd"));
    add_pairs(page, "env", json_object_get(entry, "env"));
    add_row(page, "reads", json_member_string(entry, "envFile"));
    add_row(page, "url", json_member_string(entry, "url"));
    add_row(page, "host", written_host(server));
    add_pairs(page, "header", json_object_get(entry, "headers"));
    add_other_keys(page, entry);
    add_row(page, "reads", review.files.count > 0 ? join(&review.files, ", ") : NULL);
    add_row(page, "variables", review.names.count > 0 ? join(&review.names, ", ") : NULL);
    if (review.hides_text)
        add_row(page, "note", "<redacted> hides what looks like a secret: check it in the file");
}

static string_list rows_of(const struct entry *server)
{
    string_list rows = {0};
    if (server->status == SERVER_SERVED)
        add_server(&rows, server);
    return rows;
}

static const char *title_of(const struct entry *server)
{
    const char *remark = "";
    if (server->status == SERVER_DISABLED)
        remark = " (disabled, and so is any server of yours by that name)";
    else if (server->status == SERVER_MALFORMED)
        remark = " (malformed, so left out)";
    else if (!node_get(server->node, "command") && !node_get(server->node, "url"))
        remark = " (changes your server of that name)";
    return format("%s%s", printable(server->label), remark);
}

/* Of the entry as written, since a change may lie in what a row masks. */
static const char *digest_of_whole(const struct entry *server)
{
    return digest_of(
        text_of(format("%d%s", server->status, json_line(node_to_json(server->node, NULL, NULL)))));
}

/* The text of a masked row is kept only where it says what runs or where secrets go. */
static json_t *what_to_keep(const char *row)
{
    const struct text heading = {row, strcspn(row, " ")};
    return is_one_of(text_string(heading), NAMES("runs", "in", "reads", "url")) ? json_string(row)
                                                                                : json_true();
}

json_t *review_fingerprint(const entry_list *servers)
{
    json_t *fingerprint = json_object();
    FOR_EACH(server, servers) {
        json_t *digests = json_pack("{sb}", digest_of_whole(*server), true);
        const string_list rows = rows_of(*server);
        FOR_EACH(row, &rows)
            json_object_set(digests, digest_of(text_of(*row)), what_to_keep(*row));
        json_put(fingerprint, (*server)->name, digests);
    }
    return fingerprint;
}

static void add_old_rows(struct buffer *page, const string_list *rows, json_t *known)
{
    json_t *gone = json_copy(known);
    FOR_EACH(row, rows)
        json_object_del(gone, digest_of(text_of(*row)));
    const char *digest;
    json_t *row;
    json_object_foreach(gone, digest, row)
        if (json_is_string(row))
            buffer_add_string(page, format("-   %s\n", printable(json_string_value(row))));
}

static void add_changes(struct buffer *page, const struct entry *server, json_t *fingerprint)
{
    json_t *known = json_object_getn(fingerprint, server->name.data, server->name.size);
    const bool is_changed = known && !json_object_get(known, digest_of_whole(server));
    buffer_add_string(page, format("%c %s%s\n", fingerprint && !known ? '+' : ' ', title_of(server),
                                   is_changed ? " (changed)" : ""));
    const string_list rows = rows_of(server);
    add_old_rows(page, &rows, known);
    FOR_EACH(row, &rows) {
        const bool is_new = fingerprint && !json_object_get(known, digest_of(text_of(*row)));
        buffer_add_string(page, format("%c   %s\n", is_new ? '+' : ' ', *row));
    }
}

struct text review_changes(const entry_list *servers, json_t *fingerprint)
{
    struct buffer page = {0};
    json_t *gone = json_copy(fingerprint);
    FOR_EACH(server, servers) {
        add_changes(&page, *server, fingerprint);
        json_object_deln(gone, (*server)->name.data, (*server)->name.size);
    }
    if (servers->count == 0)
        buffer_add_string(&page, "  no servers\n");
    for (void *at = json_object_iter(gone); at; at = json_object_iter_next(gone, at))
        buffer_add_string(&page, format("- %s\n", printable(text_label(table_key(at)))));
    return buffer_text(&page);
}

struct text review_servers(const entry_list *servers)
{
    return review_changes(servers, NULL);
}
