#include "core/secrets/binding.h"

#include "core/base/spelling.h"

/* A misspelt key counts too, or a slip would leave the secret open to every server. */
bool binding_is_in(const struct node *declaration)
{
    if (declaration->kind == NODE_MAP)
        FOR_EACH(member, &declaration->members)
            for (const char *const *key = NAMES("servers", "hosts"); *key; key++)
                if (text_is(member->key, *key) || is_one_typo_away(member->key, text_of(*key)))
                    return true;
    return false;
}

/* Takes one word or a list of them. */
static string_list words_of(const struct node *written)
{
    string_list words = {0};
    if (node_is(written, NODE_LIST))
        FOR_EACH(item, &written->members)
            string_list_add(&words, text_string(text_trim(node_text(item->value))));
    else if (written && written->kind != NODE_NULL)
        string_list_add(&words, text_string(text_trim(node_text(written))));
    return words;
}

static bool is_one_name(struct text word)
{
    return word.size > 0 && !text_contains(word, ",");
}

static string_list valid_words(const struct binding *binding, const struct node *declaration,
                               const char *key, bool (*is_valid)(struct text), const char *cure,
                               struct findings *findings)
{
    const string_list words = words_of(node_get(declaration, key));
    string_list valid = {0};
    FOR_EACH(word, &words)
        if (is_valid(text_of(*word)))
            string_list_add(&valid, *word);
    if (valid.count < words.count)
        own_file_warn(findings, "wrong-kind", binding->at,
                      format("one of the %s of the secret %s cannot be understood, and is ignored",
                             key, binding->name),
                      cure);
    return valid;
}

struct binding binding_read(const char *path, const struct member *declaration,
                            struct findings *findings)
{
    struct binding binding = {text_label(declaration->key), {path, declaration->line}};
    binding.servers = valid_words(&binding, declaration->value, "servers", is_one_name,
                                  "write a list of names, such as [github, wiki]", findings);
    binding.hosts = valid_words(&binding, declaration->value, "hosts", url_is_host_pattern,
                                "write a list such as [api.example.com, \"*.example.org\"], with "
                                "no scheme, port or path",
                                findings);
    return binding;
}

bool binding_allows(const struct binding *binding, const struct recipient *recipient)
{
    FOR_EACH(server, &binding->servers)
        if (recipient->name && text_is(*recipient->name, *server))
            return true;
    FOR_EACH(host, &binding->hosts)
        if (recipient->url && url_host_matches(recipient->url, text_of(*host)))
            return true;
    return false;
}

static void add_group(string_list *groups, const char *noun, const string_list *members)
{
    if (members->count > 0)
        string_list_add(groups, format("%s%s %s", noun, members->count > 1 ? "s" : "",
                                       text_label(text_of(join(members, ", ")))));
}

const char *binding_label(const struct binding *binding)
{
    string_list groups = {0};
    add_group(&groups, "your server", &binding->servers);
    add_group(&groups, "the host", &binding->hosts);
    return groups.count > 0 ? join(&groups, " and ") : "no server";
}
