/* Builds nodes from libyaml's events, since its own loader has no limits and no merge keys. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <yaml.h>

#include "core/parse/document.h"
#include "core/parse/reader.h"

#define CORE_TAG "tag:yaml.org,2002:"

/* A node with its size once aliases are expanded, so that the limits need no real expansion. */
struct subtree {
    const struct node *node;
    size_t values;
    size_t height;
};

struct yaml_builder {
    yaml_parser_t parser;
    yaml_event_t event;
    struct reader *reader;
    size_t passed;  /* libyaml counts characters, and this many come before the reader's `rest`. */
    size_t deepest; /* the greatest depth within the node at hand */
    struct table anchors; /* name -> struct subtree */
};

enum { LONGEST_NUMBER = 64 };

static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
static const char *const truths[] = {"true", "True", "TRUE", "yes", "Yes",
                                     "YES",  "on",   "On",   "ON",  NULL};
static const char *const falsehoods[] = {"false", "False", "FALSE", "no",  "No",
                                         "NO",    "off",   "Off",   "OFF", NULL};

static json_t *integer_in(const char *digits)
{
    const char *magnitude = digits + strspn(digits, "+-");
    const bool is_binary = starts_with(magnitude, "0b") && magnitude[2];
    char *end = NULL;
    errno = 0;
    const long long value = is_binary ? strtoll(magnitude + 2, &end, 2) : strtoll(digits, &end, 0);
    if (*end || errno)
        return NULL;
    return json_integer(is_binary && digits[0] == '-' && value > 0 ? -value : value);
}

/* YAML 1.1 wants a point, and a sign in the exponent. */
static json_t *real_in(const char *digits)
{
    const char *exponent = strpbrk(digits, "eE");
    if (!strchr(digits, '.') || digits[strspn(digits, ASCII_DIGITS "+-.eE")] ||
        (exponent && exponent[1] != '+' && exponent[1] != '-'))
        return NULL;
    char *end = NULL;
    const double value = strtod(digits, &end);
    return *end ? NULL : json_real(value);
}

/* The null, boolean or number that the text spells, or NULL. libyaml leaves that to us. */
static json_t *typed_value(const char *spelling)
{
    if (is_one_of(spelling, nulls))
        return json_null();
    if (is_one_of(spelling, truths) || is_one_of(spelling, falsehoods))
        return json_boolean(is_one_of(spelling, truths));
    if (strlen(spelling) > LONGEST_NUMBER || strspn(spelling, ASCII_DIGITS "+-.") == 0)
        return NULL;
    /* Numbers that JSON lacks, such as .inf and 1:30, stay text. */
    const char *digits = without_underscores(text_of(spelling));
    json_t *integer = integer_in(digits);
    return integer ? integer : real_in(digits);
}

bool yaml_reads_as_string(struct text unquoted)
{
    return !typed_value(text_string(unquoted));
}

static struct text line_numbered(struct text text, size_t index)
{
    while (index-- > 0 && text.size > 0)
        text_take_until(&text, '\n');
    return text_take_until(&text, '\n');
}

static const char *cure_for(const yaml_parser_t *parser, struct text text)
{
    const size_t index = parser->problem_mark.line;
    const struct text line = line_numbered(text, index);
    /* The parser often notices only on the next line. */
    for (size_t at = index - (index > 0); at <= index; at++)
        if (text_contains(line_numbered(text, at), "\u00a0"))
            return format("replace the no-break space on line %zu with a plain one", at + 1);
    const struct text context = text_of(parser->context ? parser->context : "");
    if (memchr(line.data, '\t', text_span(line, " \t")))
        return "indent with spaces: YAML allows no tabs there";
    if (text_starts_with(line, "<<<<<<<") || text_starts_with(line, "======="))
        return "resolve the merge conflict";
    if (text_contains(context, "flow") && text_contains(line, "${"))
        return "inside [ ] or { }, put a ${reference} in quotes";
    if (text_contains(context, "quoted") && text_contains(text_of(parser->problem), "escape"))
        return "use single quotes around a value with backslashes";
    if (text_contains(context, "quoted") || text_contains(context, "flow"))
        return format("close what was opened on line %zu, or add a missing comma",
                      parser->context_mark.line + 1);
    return "check the indentation and the space after each colon, here and on the line before; "
           "quote a value that holds \": \" or starts with @, %, *, & or !";
}

/*
 * libyaml allocates outside the arena. A parse that succeeds calls this at once, and after one that
 * fails the arena does. Both functions zero what they have freed, so a second call does nothing.
 */
static void release_builder(void *resource)
{
    struct yaml_builder *builder = resource;
    yaml_event_delete(&builder->event);
    yaml_parser_delete(&builder->parser);
}

/* The reader only moves forward, so marks must come in the order of the text. */
static const char *address_of(struct yaml_builder *builder, yaml_mark_t mark)
{
    const char *at = builder->reader->rest.data, *end = text_end(builder->reader->rest);
    for (; builder->passed < mark.index && at < end; builder->passed++)
        while (++at < end && ((unsigned char)*at & 0xc0) == 0x80)
            continue;
    builder->reader->rest = text_between(at, end);
    return at;
}

static _Noreturn void fail(struct yaml_builder *builder, const char *cause, const char *cure)
{
    reader_fail(builder->reader, address_of(builder, builder->event.start_mark), cause, cure);
}

/* libyaml's errors are safe to show, since they never quote the input. */
static yaml_event_type_t next_event(struct yaml_builder *builder)
{
    yaml_parser_t *parser = &builder->parser;
    struct reader *reader = builder->reader;
    yaml_event_delete(&builder->event);
    if (yaml_parser_parse(parser, &builder->event))
        return builder->event.type;
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        arena_exhausted();
    if (parser->error != YAML_READER_ERROR)
        reader_fail(reader, address_of(builder, parser->problem_mark), parser->problem,
                    cure_for(parser, reader->whole));
    const char *at = reader->whole.data + MIN(parser->problem_offset, reader->whole.size);
    if (!text_is_utf8(reader->whole))
        reader_fail_encoding(reader, at);
    reader_fail(reader, at, parser->problem, "delete the invisible character here");
}

static unsigned event_line(const struct yaml_builder *builder)
{
    return (unsigned)builder->event.start_mark.line + 1;
}

static void count(struct yaml_builder *builder, size_t depth, size_t values)
{
    builder->deepest = MAX(builder->deepest, depth);
    address_of(builder, builder->event.start_mark);
    reader_count(builder->reader, depth, values);
}

static const struct node *read_alias(struct yaml_builder *builder, size_t depth)
{
    const char *name = (const char *)builder->event.data.alias.anchor;
    const struct subtree *anchored = table_get(&builder->anchors, text_of(name));
    if (!anchored)
        fail(builder, "this alias names no anchor that ends before it",
             "define the anchor first, or quote a value that starts with *");
    count(builder, depth + anchored->height, anchored->values);
    return anchored->node;
}

static const struct node *read_scalar(struct yaml_builder *builder, size_t depth)
{
    const yaml_event_t *event = &builder->event;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && strcmp(tag, "!") != 0 && !starts_with(tag, CORE_TAG))
        fail(builder, "this value has an unknown tag", "quote a value that starts with !");
    count(builder, depth, 1);
    struct text text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    text.data = text_string(text);
    /* A tag overrules the quotes: ! and !!str make a string, and any other leaves it to the text.
     */
    const bool may_be_typed =
        tag ? tag[1] && strcmp(tag, YAML_STR_TAG) != 0 && strlen(text.data) == text.size
            : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    return node_typed(may_be_typed ? typed_value(text.data) : NULL, event_line(builder), text);
}

/* A map's own keys beat merged ones, and an earlier merged map beats a later one. */
static void merge(struct yaml_builder *builder, const struct node *from, struct node *map,
                  struct table *index)
{
    if (!node_is_container(from))
        fail(builder, "<< merges only maps", "give it an alias of a map, or a list of them");
    FOR_EACH(member, &from->members)
        if (from->kind == NODE_LIST)
            merge(builder, member->value, map, index);
        else if (!node_find(map, index, member->key))
            node_add(map, *member);
}

static const struct node *read_node(struct yaml_builder *builder, size_t depth);

static struct text read_key(struct yaml_builder *builder, size_t depth)
{
    const bool is_plain = builder->event.type == YAML_SCALAR_EVENT &&
                          builder->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    builder->reader->values--; /* A key is not a value. */
    const struct node *key = read_node(builder, depth);
    if (node_is_container(key))
        fail(builder, "a key is a map or a list", "quote a value that starts with {{");
    /* YAML takes such a space for part of the key, so the key would change its level unnoticed. */
    if (is_plain && space_length(key->text) > 0)
        fail(builder, "this line is indented with a no-break or other special space",
             "retype the indentation with plain spaces");
    next_event(builder);
    return key->text;
}

static struct member read_member(struct yaml_builder *builder, size_t depth, bool has_key)
{
    struct reader *reader = builder->reader;
    struct member member = {.line = event_line(builder)};
    const char *start = address_of(builder, builder->event.start_mark);
    if (has_key)
        member.key = read_key(builder, depth);
    member.value = read_node(builder, depth);
    /* An indented container has no end of its own: libyaml puts that at whatever comes next. */
    const yaml_event_type_t last = builder->event.type;
    if (last == YAML_SCALAR_EVENT || last == YAML_ALIAS_EVENT || member.value->is_bracketed)
        reader->value_end = address_of(builder, builder->event.end_mark);
    /* libyaml ends a block scalar after its trailing blank lines, which the span leaves out. */
    member.span = text_trim(text_between(start, MAX(start, reader->value_end)));
    return member;
}

static const struct node *read_container(struct yaml_builder *builder, size_t depth)
{
    const yaml_event_t *event = &builder->event;
    const bool is_map = event->type == YAML_MAPPING_START_EVENT;
    struct node *node = node_new(is_map ? NODE_MAP : NODE_LIST, event_line(builder), text_of(""));
    node->is_bracketed = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    count(builder, depth + 1, 1);
    struct table index = {0};
    while (next_event(builder) != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        const bool may_merge =
            event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit;
        const struct member member = read_member(builder, depth + 1, is_map);
        if (!is_map)
            node_add(node, member);
        else if (may_merge && text_is(member.key, "<<"))
            merge(builder, member.value, node, &index);
        else
            node_put(node, &index, member);
    }
    return node;
}

static const struct node *read_node(struct yaml_builder *builder, size_t depth)
{
    const yaml_event_t *event = &builder->event;
    if (event->type == YAML_ALIAS_EVENT)
        return read_alias(builder, depth);
    const bool is_scalar = event->type == YAML_SCALAR_EVENT;
    const yaml_char_t *name = is_scalar ? event->data.scalar.anchor
                              : event->type == YAML_MAPPING_START_EVENT
                                  ? event->data.mapping_start.anchor
                                  : event->data.sequence_start.anchor;
    const char *anchor = name ? text_string(text_of((const char *)name)) : NULL;
    const size_t earlier_values = builder->reader->values, earlier_deepest = builder->deepest;
    builder->deepest = depth;
    const struct node *node = (is_scalar ? read_scalar : read_container)(builder, depth);
    const struct subtree tree = {node, builder->reader->values - earlier_values,
                                 builder->deepest - depth};
    if (anchor)
        table_put(&builder->anchors, text_of(anchor), arena_copy(&tree, sizeof tree));
    builder->deepest = MAX(builder->deepest, earlier_deepest);
    return node;
}

const struct node *yaml_read(struct reader *reader)
{
    struct yaml_builder *builder = arena_resource(sizeof *builder, release_builder);
    builder->reader = reader;
    reader->value_end = reader->whole.data;
    if (!yaml_parser_initialize(&builder->parser)) {
        builder->parser = (yaml_parser_t){0};
        arena_exhausted();
    }
    yaml_parser_set_encoding(&builder->parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&builder->parser, (const unsigned char *)reader->whole.data,
                                 reader->whole.size);
    const struct node *root = node_new(NODE_NULL, 1, text_of(""));
    while (next_event(builder) != YAML_STREAM_END_EVENT) {
        /* An empty document, as a stray "---" makes, is passed over. */
        if (builder->event.type != YAML_DOCUMENT_START_EVENT ||
            (next_event(builder) == YAML_SCALAR_EVENT && builder->event.data.scalar.length == 0))
            continue;
        if (root->kind != NODE_NULL)
            fail(builder, "the file holds a second document", "remove the --- before this");
        root = read_node(builder, 0);
    }
    release_builder(builder);
    return root;
}
