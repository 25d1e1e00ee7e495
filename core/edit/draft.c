#include "core/edit/draft.h"

struct text draft_key(const struct node *container, const struct member *member)
{
    const struct node *name = node_get(member->value, "name");
    return container->kind == NODE_MAP         ? member->key
           : !node_is_container(member->value) ? member->value->text
           : node_is(name, NODE_STRING)        ? name->text
                                               : (struct text){0};
}

struct draft *draft_of(const struct node *root)
{
    const struct member *written =
        arena_copy(&(struct member){.line = root->line, .value = root}, sizeof *written);
    return arena_copy(&(struct draft){.written = written, .value = root}, sizeof(struct draft));
}

static struct draft *add(struct draft *container, struct draft member)
{
    member.duplicate = member.key.data ? table_get(&container->by_key, member.key) : NULL;
    struct draft *added = arena_copy(&member, sizeof member);
    *VECTOR_ADD(&container->members) = added;
    container->count++;
    if (member.key.data)
        table_put(&container->by_key, member.key, added);
    return added;
}

void draft_open(struct draft *container)
{
    const struct node *value = container->value;
    if (!container->is_open)
        FOR_EACH(member, &value->members)
            add(container, (struct draft){draft_key(value, member), member, member->value});
    container->is_open = true;
}

struct draft *draft_member(struct draft *container, const char *key)
{
    draft_open(container);
    return table_get(&container->by_key, text_of(key));
}

struct draft *draft_at(struct draft *root, const char *const *path)
{
    for (; root && *path; path++)
        root = draft_member(root, *path);
    return root;
}

struct draft *draft_put(struct draft *container, const char *key, const struct node *value)
{
    struct draft *member = draft_member(container, key);
    if (!member)
        return add(container, (struct draft){text_of(text_string(text_of(key))), NULL, value});
    *member = (struct draft){member->key, member->written, value};
    return member;
}

void draft_remove(struct draft *container, struct draft *member)
{
    table_put(&container->by_key, member->key, NULL);
    for (; member; member = member->duplicate, container->count--)
        member->value = NULL;
}

bool draft_is_empty(const struct draft *draft)
{
    return (draft->is_open ? draft->count : draft->value->members.count) == 0;
}

const struct node *draft_value(const struct draft *draft)
{
    if (draft->members.count == 0)
        return draft->value;
    const bool is_list = draft->value->kind == NODE_LIST;
    struct node *container = node_new(is_list ? NODE_LIST : NODE_MAP, 0, text_of(""));
    FOR_EACH(member, &draft->members)
        if ((*member)->value)
            node_add(container, (struct member){is_list ? text_of("") : (*member)->key,
                                                .value = draft_value(*member)});
    return container;
}
