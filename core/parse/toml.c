/*
 * The grammar of TOML: which table a key or header names, and whether that may still be added to.
 * A function that returns a pointer fails with NULL, having filled in the scanner's error.
 */
#include <errno.h>

#include "core/parse/toml_value.h"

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
    struct container *parent; /* NULL for the root, and for one in brackets */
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

/* Counts the container against the limits, but does not add it to `parent`. The root has none. */
static struct container *container_new(struct toml_scanner *scanner, const struct container *parent,
                                       enum node_kind kind, enum syntax made_by)
{
    const struct container container = {
        .node = {.kind = kind, .line = scanner->line, .text = text_of("")},
        .made_by = made_by,
        .depth = parent ? parent->depth + 1 : 1,
    };
    if (toml_count_value(scanner, container.depth) < 0)
        return NULL;
    return arena_copy(&container, sizeof container);
}

static struct container *add_child(struct toml_scanner *scanner, struct container *parent,
                                   struct text key, enum node_kind kind, enum syntax made_by)
{
    struct container *child = container_new(scanner, parent, kind, made_by);
    if (!child)
        return NULL;
    child->parent = parent;
    child->position = parent->node.members.count;
    node_add(&parent->node, (struct member){key, scanner->line, &child->node});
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

static struct container *fail_redefined(const struct toml_scanner *scanner, struct key_part key,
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
    toml_fail(scanner, key.at, cause, format("%s; the first is on line %u", cure, earlier->line));
    return NULL;
}

/* Steps into the table that a part before a dot names, and makes it if it is missing. */
static struct container *enter_table(struct toml_scanner *scanner, struct container *parent,
                                     struct key_part key, enum syntax made_by)
{
    const struct member *member = node_find(&parent->node, &parent->index, key.name);
    if (!member)
        return add_child(scanner, parent, key.name, NODE_MAP, made_by);

    const struct container *list = as_open(member, NODE_LIST);
    const struct member *latest =
        list ? &list->node.members.items[list->node.members.count - 1] : member;
    struct container *table = as_open(latest, NODE_MAP);
    if (!table || (made_by == DOTTED_KEY && table->made_by == HEADER))
        return fail_redefined(scanner, key, member);
    if (made_by == DOTTED_KEY)
        table->made_by = DOTTED_KEY;
    return table;
}

/* Gives the table that [key] starts. */
static struct container *define_table(struct toml_scanner *scanner, struct container *parent,
                                      struct key_part key)
{
    struct member *member = node_find(&parent->node, &parent->index, key.name);
    if (!member)
        return add_child(scanner, parent, key.name, NODE_MAP, HEADER);

    struct container *table = as_open(member, NODE_MAP);
    if (!table || table->made_by != HEADER_PATH)
        return fail_redefined(scanner, key, member);
    table->made_by = HEADER;
    table->node.line = member->line = scanner->line;
    return table;
}

/* Gives the table that [[key]] starts. */
static struct container *append_table(struct toml_scanner *scanner, struct container *parent,
                                      struct key_part key)
{
    const struct member *member = node_find(&parent->node, &parent->index, key.name);
    if (member && !as_open(member, NODE_LIST))
        return fail_redefined(scanner, key, member);
    struct container *list = member ? as_open(member, NODE_LIST)
                                    : add_child(scanner, parent, key.name, NODE_LIST, HEADER);
    return list ? add_child(scanner, list, text_of(""), NODE_MAP, HEADER) : NULL;
}

static int fail_without_key(const struct toml_scanner *scanner)
{
    return toml_unexpected(scanner, "a key",
                           toml_next_is(scanner, '{')
                               ? other_format_cure
                               : "write a key here, in double quotes unless it has only ASCII "
                                 "letters, digits, _ and -");
}

static int read_key_part(struct toml_scanner *scanner, struct key_part *part)
{
    toml_skip_spaces(scanner);
    part->at = scanner->rest.data;
    if (toml_next_is_string(scanner) && !toml_next_is_multiline_string(scanner))
        return toml_read_string(scanner, &part->name);
    part->name = (struct text){part->at, text_span(scanner->rest, ASCII_WORD "-")};
    if (part->name.size == 0)
        return fail_without_key(scanner);
    toml_advance(scanner, part->name.size);
    return 0;
}

/*
 * Gives the key's last part and the table that it belongs in, or NULL. Each part is followed as it
 * is read, so the limit on depth stops an endless key early.
 */
static struct container *read_key(struct toml_scanner *scanner, struct container *table,
                                  enum syntax made_by, struct key_part *last)
{
    while (table && read_key_part(scanner, last) == 0) {
        toml_skip_spaces(scanner);
        if (!text_skip(&scanner->rest, "."))
            return table;
        table = enter_table(scanner, table, *last, made_by);
    }
    return NULL;
}

static int read_equals_sign(struct toml_scanner *scanner)
{
    if (!text_skip(&scanner->rest, "="))
        return toml_unexpected(scanner, "=",
                               toml_next_is(scanner, ':')
                                   ? other_format_cure
                                   : "write key = value, with a key that holds spaces or signs in "
                                     "double quotes; start a comment with #");
    toml_skip_spaces(scanner);
    return 0;
}

static int read_value(struct toml_scanner *scanner, struct container *parent, struct text key,
                      const char *start);

static int read_pair(struct toml_scanner *scanner, struct container *table)
{
    const char *start = scanner->rest.data;
    struct key_part key;
    struct container *parent = read_key(scanner, table, DOTTED_KEY, &key);
    if (!parent || read_equals_sign(scanner) < 0)
        return -EBADMSG;
    const struct member *earlier = node_find(&parent->node, &parent->index, key.name);
    if (!earlier)
        return read_value(scanner, parent, key.name, start);
    fail_redefined(scanner, key, earlier);
    return -EBADMSG;
}

static int fail_unclosed(const struct toml_scanner *scanner, const struct node *container,
                         const char *close)
{
    return toml_unexpected(
        scanner, format("a comma or %s", close),
        format("add the missing comma before this, or close what was opened on line %u",
               container->line));
}

static int read_members(struct toml_scanner *scanner, struct container *container)
{
    const bool is_table = container->node.kind == NODE_MAP;
    const char *close = is_table ? "}" : "]";
    bool may_continue = true;
    for (toml_skip_blanks(scanner); !text_skip(&scanner->rest, close); toml_skip_blanks(scanner)) {
        if (!may_continue || scanner->rest.size == 0)
            return fail_unclosed(scanner, &container->node, close);
        const int error = is_table
                              ? read_pair(scanner, container)
                              : read_value(scanner, container, text_of(""), scanner->rest.data);
        if (error < 0)
            return error;
        toml_skip_blanks(scanner);
        may_continue = text_skip(&scanner->rest, ",");
    }
    return 0;
}

static struct node *read_container(struct toml_scanner *scanner, const struct container *parent)
{
    const enum node_kind kind = toml_next_is(scanner, '{') ? NODE_MAP : NODE_LIST;
    struct container *container = container_new(scanner, parent, kind, BRACKETS);
    if (!container)
        return NULL;
    container->node.is_bracketed = true;
    toml_advance(scanner, 1);
    return read_members(scanner, container) < 0 ? NULL : &container->node;
}

static struct node *read_scalar(struct toml_scanner *scanner, const struct container *parent)
{
    if (toml_count_value(scanner, parent->depth) < 0)
        return NULL;
    struct node *node = node_new(NODE_STRING, scanner->line, text_of(""));
    const int error = toml_next_is_string(scanner) ? toml_read_string(scanner, &node->text)
                                                   : toml_read_bare_value(scanner, node);
    return error < 0 ? NULL : node;
}

/* Adds the value to its parent. `start` is where its key is written. */
static int read_value(struct toml_scanner *scanner, struct container *parent, struct text key,
                      const char *start)
{
    const bool is_container = toml_next_is(scanner, '{') || toml_next_is(scanner, '[');
    struct node *value = (is_container ? read_container : read_scalar)(scanner, parent);
    if (!value)
        return -EBADMSG;
    node_add(&parent->node,
             (struct member){key, value->line, value, text_between(start, scanner->rest.data)});
    scanner->last_value_end = scanner->rest.data;
    return 0;
}

/* Gives the table that the header starts, or NULL. */
static struct container *read_header(struct toml_scanner *scanner, struct container *root)
{
    const bool appends = text_starts_with(scanner->rest, "[[");
    const char *close = appends ? "]]" : "]";
    toml_advance(scanner, strlen(close));
    struct key_part key;
    struct container *parent = read_key(scanner, root, HEADER_PATH, &key);
    if (!parent)
        return NULL;
    if (text_skip(&scanner->rest, close))
        return (appends ? append_table : define_table)(scanner, parent, key);
    toml_unexpected(scanner, close,
                    "close the header, and put a name that holds spaces or signs in double quotes");
    return NULL;
}

static int finish_line(struct toml_scanner *scanner)
{
    toml_skip_spaces(scanner);
    if (scanner->rest.size > 0 && !toml_next_is(scanner, '\n') && !toml_next_is(scanner, '#'))
        return toml_unexpected(
            scanner, "the end of the line",
            toml_next_is(scanner, ',')
                ? "remove the comma; a list goes in [ ], and decimals after a point"
                : "start a new line here, or put the whole value in one pair of "
                  "quotes; write a quote inside it as \\\"");
    toml_skip_blanks(scanner);
    return 0;
}

/* Reads up to the next header. */
static int read_pairs(struct toml_scanner *scanner, struct container *table)
{
    while (scanner->rest.size > 0 && !toml_next_is(scanner, '['))
        if (read_pair(scanner, table) < 0 || finish_line(scanner) < 0)
            return -EBADMSG;
    return 0;
}

static int read_section(struct toml_scanner *scanner, struct container *root)
{
    const char *start = scanner->rest.data;
    struct container *table = read_header(scanner, root);
    scanner->last_value_end = scanner->rest.data;
    if (!table || finish_line(scanner) < 0 || read_pairs(scanner, table) < 0)
        return -EBADMSG;
    table->parent->node.members.items[table->position].span =
        text_between(start, scanner->last_value_end);
    return 0;
}

static bool is_control(char character)
{
    return ((unsigned char)character < ' ' && character != '\t' && character != '\n') ||
           character == '\x7f';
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
static int check_characters(const struct toml_scanner *scanner)
{
    const struct text text = scanner->whole;
    if (!text_is_utf8(text))
        return toml_fail(scanner, find_bad_encoding(text), not_utf8_cause, not_utf8_cure);
    for (size_t i = 0; i < text.size; i++)
        if (is_control(text.data[i]))
            return toml_fail(scanner, text.data + i, "TOML allows no control characters",
                             "delete the invisible character here, or write it as \\uXXXX");
    return 0;
}

int toml_parse(struct text text, const struct node **root, struct fault *error)
{
    struct toml_scanner scanner = {.whole = text, .rest = text, .line = 1, .error = error};
    if (check_characters(&scanner) < 0)
        return -EBADMSG;
    toml_skip_blanks(&scanner);
    struct container *table = container_new(&scanner, NULL, NODE_MAP, HEADER);
    if (!table || read_pairs(&scanner, table) < 0)
        return -EBADMSG;
    while (scanner.rest.size > 0)
        if (read_section(&scanner, table) < 0)
            return -EBADMSG;
    *root = table->node.members.count > 0 ? &table->node : node_new(NODE_NULL, 1, text_of(""));
    return 0;
}
