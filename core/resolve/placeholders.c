#include "core/resolve/placeholders.h"

#include "core/base/path.h"
#include "core/model/literals.h"

static const struct scheme {
    const char *prefix;
    const char *program; /* which would resolve it, were it the server's command */
} schemes[] = {
    {"op://", "op"},
    {"pass://", "pass-cli"},
    {"keyring://", ""},
    {"sops://", ""},
    {"bw://", ""},
    {"bws://", "bws"},
    {"keeper://", "ksm"},
    {"vault://", ""},
    {"ref+vault://", "vals"},
    {"doppler://", ""},
    {"infisical://", ""},
    {"dl://", "dcli"},
    {"encrypted:", "dotenvx"},
    {"ENC[AES256_GCM,", "sops"},
};

static bool is_started_through(const struct entry *entry, const char *program)
{
    const char *command = text_string(node_text(node_get(entry->node, "command")));
    return program[0] && (text_is(path_basename(command), program) ||
                          node_lists(node_get(entry->node, "args"), text_of(program)));
}

static void check_address(struct hints *hints, const struct site *site, struct text value,
                          const struct lookup *lookup)
{
    value = text_trim(value);
    text_skip(&value, "Bearer ");
    for (const struct scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        if (!text_starts_with(value, scheme->prefix) ||
            is_started_through(site->scope->entry, scheme->program))
            continue;
        const char *what = lookup ? format("the value of %s", text_label(lookup->name)) : "this";
        hint_strictly(
            hints, site, lookup ? lookup->name : place_key(site->place),
            hint_at(site, "manager-address",
                    format("%s starts with %s, and would be served in place of the secret", what,
                           scheme->prefix),
                    "use a reference, and give it the address: mcpconf secret link NAME ADDRESS"));
    }
}

static void check_blank(struct hints *hints, const struct site *site, struct text value,
                        const struct lookup *lookup)
{
    value = text_trim(value);
    if (value.size > 0 && (lookup || !text_is(value, "Bearer")))
        return;
    if (lookup &&
        (name_is_secret(lookup->name, SUSPECT_WIDELY) || place_suggests_secret(site->place)))
        hint_strictly(hints, site, lookup->name,
                      hint_at(site, "blank-secret", format("%s is blank", text_label(lookup->name)),
                              format("give it its value in %s, or write ${%s:-} if it may be blank",
                                     lookup_location(lookup), text_label(lookup->name))));
    else if (!lookup && name_is_secret(place_key(site->place), SUSPECT_SURELY))
        hint_strictly(hints, site, place_key(site->place),
                      hint_at(site, "blank-secret", "the secret is left blank",
                              "write ${NAME} with NAME in your .env, or remove the key"));
}

void placeholders_check(struct hints *hints, const struct site *site, struct text value,
                        const struct lookup *lookup)
{
    check_address(hints, site, value, lookup);
    check_blank(hints, site, value, lookup);
}
