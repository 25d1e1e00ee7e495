#include "core/views/trust_review.h"

#include "core/base/digest.h"
#include "core/base/json.h"
#include "core/base/path.h"
#include "core/views/explanation.h"

/* What is found in an entry while its strings are masked. */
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

static void add_row(string_list *rows, const char *heading, const char *value)
{
    if (value)
        string_list_add(rows, format("%-9s  %s", heading, printable(value)));
}

static const char *command_line(const json_t *entry)
{
    string_list argv = string_list_of(NAMES(json_member_string(entry, "command")));
    if (argv.count > 0)
        string_list_add_all(&argv, json_strings(json_object_get(entry, "args")));
    FOR_EACH(word, &argv)
        *word = path_quoted(*word);
    return argv.count > 0 ? join(&argv, " ") : NULL;
}

static void add_pairs(string_list *rows, const char *heading, const json_t *map)
{
    FOR_EACH_JSON(pair, map)
        add_row(rows, heading, format("%s=%s", pair.key, json_string_value(pair.value)));
}

static string_list rows_of(const struct entry *server)
{
    string_list rows = {0};
    if (server->status != SERVER_SERVED)
        return rows;
    struct review review = {server};
    const json_t *entry = node_to_json(server->node, show_scalar, &review);
    add_row(&rows, "runs", command_line(entry));
    add_row(&rows, "in", json_member_string(entry, "cwd"));
    add_pairs(&rows, "env", json_object_get(entry, "env"));
    add_row(&rows, "reads", json_member_string(entry, "envFile"));
    add_row(&rows, "url", json_member_string(entry, "url"));
    add_row(&rows, "host", written_host(server));
    add_pairs(&rows, "header", json_object_get(entry, "headers"));
    /* A helper runs a command, and a client's own keys may widen what the server is allowed. */
    FOR_EACH_JSON(other, entry) {
        const char *string = json_string_value(other.value);
        if (!is_one_of(other.key, NAMES("command", "args", "cwd", "env", "envFile", "url",
                                        "headers", "type", "description")))
            add_row(&rows, strcasestr(other.key, "helper") ? "runs" : "sets",
                    format("%s: %s", other.key, string ? string : json_line(other.value)));
    }
    add_row(&rows, "reads", review.files.count > 0 ? join(&review.files, ", ") : NULL);
    add_row(&rows, "variables", review.names.count > 0 ? join(&review.names, ", ") : NULL);
    if (review.hides_text)
        add_row(&rows, "note", "<redacted> hides what looks like a secret: check it in the file");
    return rows;
}

static const char *remark_on(const struct entry *server)
{
    if (server->status == SERVER_DISABLED)
        return " (disabled, and so is any server of yours by that name)";
    if (server->status == SERVER_MALFORMED)
        return " (malformed, so left out)";
    const bool is_whole = node_get(server->node, "command") || node_get(server->node, "url");
    return is_whole ? "" : " (changes your server of that name)";
}

/* The digest is of the entry as written, since a change may lie in what a row masks. */
static const char *digest_of_whole(const struct entry *server)
{
    return digest_of(
        text_of(format("%d%s", server->status, json_line(node_to_json(server->node, NULL, NULL)))));
}

/* The text of a masked row is kept only where it says what runs or where secrets go. */
static json_t *what_to_keep(const char *row)
{
    const char *heading = text_string((struct text){row, strcspn(row, " ")});
    return is_one_of(heading, NAMES("runs", "in", "reads", "url")) ? json_string(row) : json_true();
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

static void add_changes(struct buffer *page, const struct entry *server, json_t *fingerprint)
{
    json_t *known = json_object_getn(fingerprint, server->name.data, server->name.size);
    const bool is_changed = known && !json_object_get(known, digest_of_whole(server));
    buffer_format(page, "%c %s%s%s\n", fingerprint && !known ? '+' : ' ', printable(server->label),
                  remark_on(server), is_changed ? " (changed)" : "");
    const string_list rows = rows_of(server);
    FOR_EACH_JSON(old, known)
        if (json_is_string(old.value) && !string_list_has(&rows, json_string_value(old.value)))
            buffer_format(page, "-   %s\n", printable(json_string_value(old.value)));
    FOR_EACH(row, &rows) {
        const bool is_new = fingerprint && !json_object_get(known, digest_of(text_of(*row)));
        buffer_format(page, "%c   %s\n", is_new ? '+' : ' ', *row);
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
    FOR_EACH_JSON(server, gone)
        buffer_format(&page, "- %s\n", printable(text_label(text_of(server.key))));
    return buffer_text(&page);
}
