#include "core/base/findings.h"

enum { MOST_LISTED_PER_LEVEL = 500 };

#define DESCRIBE_FINDING(name, code, level, fails_strict) {code, level, fails_strict},
static const struct {
    const char *code;
    enum level level;
    bool fails_strict;
} kinds[] = {EACH_FINDING_KIND(DESCRIBE_FINDING)};

const char *finding_code(enum finding_kind kind)
{
    return kinds[kind].code;
}

enum level finding_level(enum finding_kind kind)
{
    return kinds[kind].level;
}

bool finding_is_among(const struct finding *finding, const int *wanted)
{
    while (*wanted >= 0 && *wanted != (int)finding->kind)
        wanted++;
    return *wanted >= 0;
}

bool findings_are_full(const struct findings *findings, enum level level)
{
    return findings->listed[level].count >= MOST_LISTED_PER_LEVEL;
}

void findings_add(struct findings *findings, struct finding finding)
{
    findings->fails_strict |= kinds[finding.kind].fails_strict;
    if (findings_are_full(findings, kinds[finding.kind].level))
        findings->unlisted++;
    else
        *VECTOR_ADD(&findings->listed[kinds[finding.kind].level]) = finding;
}

void findings_report(struct findings *findings, enum finding_kind kind, struct position at,
                     const char *message, const char *cure)
{
    findings_add(findings, (struct finding){kind, at, message, cure});
}

struct findings findings_copy(const struct findings *findings)
{
    struct findings copy = {.unlisted = findings->unlisted, .fails_strict = findings->fails_strict};
    for (enum level level = 0; level < LEVEL_COUNT; level++)
        FOR_EACH(finding, &findings->listed[level])
            findings_add(&copy, *finding);
    return copy;
}

bool findings_have_error(const struct findings *findings)
{
    return findings->listed[LEVEL_ERROR].count > 0;
}

const char *position_label(struct position at)
{
    if (at.column > 0)
        return format("%s:%u:%u", at.file, at.line, at.column);
    return at.line > 0 ? format("%s:%u", at.file, at.line) : at.file;
}

const char *finding_placed_message(const struct finding *finding)
{
    return finding->at.file ? format("%s: %s", position_label(finding->at), finding->message)
                            : finding->message;
}
