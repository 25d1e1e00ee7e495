#include "cli/add/questions.h"

#include "cli/add/placeholders.h"
#include "cli/prompt.h"
#include "core/clients/dialect.h"

struct answer {
    const struct node *container; /* of the first place that asked */
    const char *text;             /* NULL if the placeholder stays */
};

/* The questions of one entry. */
struct interview {
    struct questions *questions;
    const struct entry *entry;
    struct table answers;             /* a placeholder's text -> struct answer */
    struct secret_extractor *earlier; /* It holds the names that the entry of this name uses now. */
    struct secret_extractor *natural; /* It gives the names that an empty profile would. */
};

struct questions questions_begin(const struct result *result, bool may_ask)
{
    struct questions questions = {result, may_ask, {&result->inputs}};
    FOR_EACH(server, &result->servers)
        extractor_reserve_names(&questions.extractor, server->entry);
    return questions;
}

static const char *purpose_of(const struct interview *interview, const struct place *place)
{
    return format("%s of \"%s\"", place_label(place), interview->entry->label);
}

/* A server that is added again keeps its secret. Any other gets a name that nothing has. */
static const char *name_for(struct interview *interview, const struct placeholder *placeholder)
{
    if (placeholder->kind == PLACEHOLDER_VARIABLE)
        return text_string(placeholder->text);
    const struct secret_site site = {interview->entry->name, placeholder->place,
                                     secret_part_name(placeholder->string, placeholder->text)};
    const char *natural = extractor_new_name(interview->natural, site);
    return table_get(&interview->earlier->reserved, text_of(natural))
               ? natural
               : extractor_new_name(&interview->questions->extractor, site);
}

static const char *refer_to_secret(struct interview *interview,
                                   const struct placeholder *placeholder)
{
    const char *name = name_for(interview, placeholder);
    *VECTOR_ADD(&interview->questions->secrets) =
        (struct wanted_secret){name, purpose_of(interview, placeholder->place)};
    return format(placeholder->kind == PLACEHOLDER_BLANK ? "${%s:-}" : "${%s}", name);
}

static const char *ask_for_setting(struct interview *interview,
                                   const struct placeholder *placeholder)
{
    const char *purpose = purpose_of(interview, placeholder->place);
    const char *text = text_label(placeholder->text);
    const char *answer = interview->questions->may_ask
                             ? ask_line(format("In %s, replace %s with: ", purpose, text))
                             : "";
    if (answer[0] && text_is_utf8(text_of(answer)))
        return text_starts_with(text_of(answer), "~/") ? format("${userHome}%s", answer + 1)
                                                       : answer;
    string_list_add(&interview->questions->unanswered,
                    format("In %s, %s looks like a placeholder.", purpose, text));
    return NULL;
}

/* Two variables with the same placeholder want two values, but a header and a URL want one. */
static const char *fill(void *context, const struct placeholder *placeholder)
{
    struct interview *interview = context;
    const struct node *container = placeholder->place->container;
    struct answer *answer = table_slot(&interview->answers, placeholder->text, sizeof *answer);
    if (answer->container && answer->container != container && placeholder->text.size > 0)
        return answer->text;
    if (placeholder->kind == PLACEHOLDER_BLANK && !interview->questions->may_ask)
        return NULL;
    *answer = (struct answer){container, placeholder->kind == PLACEHOLDER_SETTING
                                             ? ask_for_setting(interview, placeholder)
                                             : refer_to_secret(interview, placeholder)};
    return answer->text;
}

const struct entry *questions_settle(struct questions *questions, const struct entry *entry)
{
    struct interview interview = {questions, entry, .earlier = extractor_for_trial(),
                                  .natural = extractor_for_trial()};
    FOR_EACH(server, &questions->result->servers)
        if (text_equals(server->entry->name, entry->name))
            extractor_reserve_names(interview.earlier, server->entry);
    extractor_reserve_names(&questions->extractor, entry);
    struct entry *settled = arena_copy(entry, sizeof *entry);
    settled->node = placeholders_fill(entry, fill, &interview);
    return settled;
}
