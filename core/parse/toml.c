/*
 * The grammar of TOML: which table a key or header names, and whether that may still be added to.
 */
#include "core/parse/reader.h"

/* The syntax that made a table or an array, which decides what may add to it later. */
enum syntax {
    BRACKETS,    /* { } or [ ] as a value: nothing may */
    DOTTED_KEY,  /* a, in a.b = 1: more such keys, and the headers of tables inside it */
    HEADER_PATH, /* a, in [a.b]: the same, or a header of its own */
    HEADER,      /* a, in [a] or [[a]]: the pairs that follow, and headers as above */
};

/* Every map and list of a TOML document is the first field of one of these. */
struct container {
    struct node node;
    struct table index;
    struct container *parent; /* NULL for the root */
    size_t position;          /* among the parent's members */
    enum syntax made_by;
    unsigned depth; /* 1 for the root */
};

/* One part of a dotted key. */
struct key_part {
    struct text name;
    const char *at; /* where it is written */
};

static const char other_format_cure[] =
    "TOML has [tables] and key = value; if this is JSON or YAML, end the file's name in .json or "
    ".yaml";

/* Skips spaces, comments and line ends. */
static void skip_blanks(struct reader *reader)
{
    for (skip_spaces(&reader->rest); reader_sees(reader, "#\n"); skip_spaces(&reader->rest)) {
        text_take_until(&reader->rest, '\n');
        reader->line++;
    }
}

static struct container *add_container(struct reader *reader, struct container *parent,
                                       struct text key, enum node_kind kind, enum syntax made_by)
{
    reader_count(reader, parent->depth + 1, 1);
    struct container *child = arena_alloc(sizeof *child);
    *child = (struct container){
        {kind, reader->line, .is_bracketed = made_by == BRACKETS, .text = text_of("")},
        .parent = parent,
        .position = parent->node.members.count,
        .made_by = made_by,
        .depth = parent->depth + 1};
    node_add(&parent->node, (struct member){key, reader->line, &child->node});
    return child;
}

/* The member's value, if it is of that kind and may still be added to; else NULL. */
static struct container *as_open(const struct member *member, enum node_kind kind)
{
    if (member->value->kind != kind)
        return NULL;
    struct container *container = (struct container *)member->value;
    return container->made_by == BRACKETS ? NULL : container;
}

static _Noreturn void fail_redefined(struct reader *reader, struct key_part key,
                                     const struct member *earlier)
{
    const char *cause = "this key is defined twice";
    const char *cure = "remove or rename one of the two";
    if (as_open(earlier, NODE_LIST)) {
        cause = "this name belongs to a list of tables";
        cure = "start each of them with a header in [[ ]]";
    } else if (node_is(earlier->value, NODE_MAP)) {
        cause = "this table is defined twice";
        cure = "keep all of its keys in one place, or rename one of the two";
    }
    reader_fail(reader, key.at, cause, format("%s; the first is on line %u", cure, earlier->line));
}

/* Steps into the table that a part before a dot names, and makes it if it is missing. */
static struct container *enter_table(struct reader *reader, struct container *parent,
                                     struct key_part key, enum syntax made_by)
{
    const struct member *member = node_find(&parent->node, &parent->index, key.name);
    if (!member)
        return add_container(reader, parent, key.name, NODE_MAP, made_by);

    const struct container *list = as_open(member, NODE_LIST);
    const struct member *latest =
        list ? &list->node.members.items[list->node.members.count - 1] : member;
    struct container *table = as_open(latest, NODE_MAP);
    if (!table || (made_by == DOTTED_KEY && table->made_by == HEADER))
        fail_redefined(reader, key, member);
    if (made_by == DOTTED_KEY)
        table->made_by = DOTTED_KEY;
    return table;
}

/* Gives the table that [key] starts, or the list that [[key]] adds one to. */
static struct container *define(struct reader *reader, struct container *parent,
                                struct key_part key, enum node_kind kind)
{
    struct member *member = node_find(&parent->node, &parent->index, key.name);
    if (!member)
        return add_container(reader, parent, key.name, kind, HEADER);

    struct container *container = as_open(member, kind);
    if (!container || (kind == NODE_MAP && container->made_by != HEADER_PATH))
        fail_redefined(reader, key, member);
    if (kind == NODE_MAP)
        container->node.line = member->line = reader->line;
    container->made_by = HEADER;
    return container;
}

static struct key_part read_key_part(struct reader *reader)
{
    skip_spaces(&reader->rest);
    const struct text rest = reader->rest;
    if (reader_sees(reader, "\"'") && !text_starts_with(rest, "\"\"\"") &&
        !text_starts_with(rest, "'''"))
        return (struct key_part){toml_read_string(reader), rest.data};
    const struct text name = {rest.data, text_span(rest, ASCII_WORD "-")};
    if (name.size == 0)
        reader_expected(reader, "a key",
                        reader_sees(reader, "{")
                            ? other_format_cure
                            : "write a key here, in double quotes unless it has only ASCII "
                              "letters, digits, _ and -");
    reader_advance(reader, name.size);
    return (struct key_part){name, rest.data};
}

/*
 * Gives the key's last part, and moves `table` to the one that it belongs in. Each part is followed
 * as it is read, so the limit on depth stops an endless key early.
 */
static struct key_part read_key(struct reader *reader, struct container **table,
                                enum syntax made_by)
{
    for (;;) {
        const struct key_part part = read_key_part(reader);
        skip_spaces(&reader->rest);
        if (!text_skip(&reader->rest, "."))
            return part;
        *table = enter_table(reader, *table, part, made_by);
    }
}

static void read_value(struct reader *reader, struct container *parent, struct text key,
                       const char *start);

static void read_pair(struct reader *reader, struct container *table)
{
    const char *start = reader->rest.data;
    const struct key_part key = read_key(reader, &table, DOTTED_KEY);
    if (!text_skip(&reader->rest, "="))
        reader_expected(reader, "=",
                        reader_sees(reader, ":")
                            ? other_format_cure
                            : "write key = value, with a key that holds spaces or signs in "
                              "double quotes; start a comment with #");
    skip_spaces(&reader->rest);
    const struct member *earlier = node_find(&table->node, &table->index, key.name);
    if (earlier)
        fail_redefined(reader, key, earlier);
    read_value(reader, table, key.name, start);
}

static void read_brackets(struct reader *reader, struct container *container)
{
    const bool is_table = container->node.kind == NODE_MAP;
    const char *close = is_table ? "}" : "]";
    bool may_continue = true;
    reader_advance(reader, 1);
    for (skip_blanks(reader); !text_skip(&reader->rest, close); skip_blanks(reader)) {
        if (!may_continue || reader->rest.size == 0)
            reader_expected(
                reader, format("a comma or %s", close),
                format("add the missing comma before this, or close what was opened on line %u",
                       container->node.line));
        if (is_table)
            read_pair(reader, container);
        else
            read_value(reader, container, text_of(""), reader->rest.data);
        skip_blanks(reader);
        may_continue = text_skip(&reader->rest, ",");
    }
}

/* Adds the value to its parent. `start` is where its key is written. */
static void read_value(struct reader *reader, struct container *parent, struct text key,
                       const char *start)
{
    if (reader_sees(reader, "{[")) {
        read_brackets(reader,
                      add_container(reader, parent, key,
                                    reader_sees(reader, "{") ? NODE_MAP : NODE_LIST, BRACKETS));
    } else {
        reader_count(reader, parent->depth, 1);
        const struct node *scalar = toml_read_scalar(reader);
        node_add(&parent->node, (struct member){key, scalar->line, scalar});
    }
    reader->value_end = reader->rest.data;
    parent->node.members.items[parent->node.members.count - 1].span =
        text_between(start, reader->value_end);
}

/* Gives the table that the header starts. */
static struct container *read_header(struct reader *reader, struct container *table)
{
    const bool appends = text_starts_with(reader->rest, "[[");
    const char *close = appends ? "]]" : "]";
    reader_advance(reader, strlen(close));
    const struct key_part key = read_key(reader, &table, HEADER_PATH);
    if (!text_skip(&reader->rest, close))
        reader_expected(
            reader, close,
            "close the header, and put a name that holds spaces or signs in double quotes");
    reader->value_end = reader->rest.data;
    table = define(reader, table, key, appends ? NODE_LIST : NODE_MAP);
    return appends ? add_container(reader, table, text_of(""), NODE_MAP, HEADER) : table;
}

/* The first run of bytes beyond ASCII that is not UTF-8. */
static const char *find_bad_encoding(struct text text)
{
    while (text.size > 0) {
        struct text run = {text.data, 0};
        while (run.size < text.size && (unsigned char)text.data[run.size] > 0x7f)
            run.size++;
        if (!text_is_utf8(run))
            break;
        text = text_after(text, run.size > 0 ? run.size : 1);
    }
    return text.data;
}

/* Refuses what TOML allows nowhere: control characters, and bytes that are not UTF-8. */
static void check_characters(struct reader *reader)
{
    if (!text_is_utf8(reader->whole))
        reader_fail_encoding(reader, find_bad_encoding(reader->whole));
    for (const char *at = reader->whole.data; at < text_end(reader->whole); at++)
        if (((unsigned char)*at < ' ' && *at != '\t' && *at != '\n') || *at == '\x7f')
            reader_fail(reader, at, "TOML allows no control characters",
                        "delete the invisible character here, or write it as \\uXXXX");
}

const struct node *toml_read(struct reader *reader)
{
    check_characters(reader);
    skip_blanks(reader);
    struct container *root = arena_alloc(sizeof *root), *table = root;
    *root = (struct container){
        {NODE_MAP, reader->line, .text = text_of("")}, .made_by = HEADER, .depth = 1};
    for (const char *header = NULL; reader->rest.size > 0; skip_blanks(reader)) {
        if (reader_sees(reader, "[")) {
            header = reader->rest.data;
            table = read_header(reader, root);
        } else {
            read_pair(reader, table);
        }
        if (header)
            table->parent->node.members.items[table->position].span =
                text_between(header, reader->value_end);
        skip_spaces(&reader->rest);
        if (reader->rest.size > 0 && !reader_sees(reader, "#\n"))
            reader_expected(reader, "the end of the line",
                            reader_sees(reader, ",")
                                ? "remove the comma; a list goes in [ ], and decimals after a point"
                                : "start a new line here, or put the whole value in one pair of "
                                  "quotes; write a quote inside it as \\\"");
    }
    return root->node.members.count > 0 ? &root->node : node_new(NODE_NULL, 1, text_of(""));
}
