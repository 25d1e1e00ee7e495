/* .env files, read as python-dotenv reads them except for expansion (docs/sources.md). */
#pragma once

#include "core/base/findings.h"
#include "core/parse/document.h"
#include "core/system/environment.h"

/* A ${NAME} in a value. If nothing sets the name, its default or its own text stands in. */
struct expansion {
    struct text name;
    const struct variable *earlier; /* the line that gave its value, if one did */
    bool is_inherited;              /* The environment gave it. */
    bool has_default;
};

typedef VECTOR(struct expansion) expansion_list;

struct variable {
    struct text value;
    struct position at;
    expansion_list expansions;
};

struct assignment {
    struct text name;
    struct text value; /* not yet expanded; no data without "=" */
    char quote;
    struct text span; /* where it is written, without any comment */
};

struct variables {
    const char *path;
    struct table by_name; /* struct variable, or NULL where a bare name has unset one */
    VECTOR(struct assignment) assignments; /* every line that gives a value, overruled or not */
};

/*
 * A line that cannot be read is only a finding. Fails, filling in the error, for another encoding
 * or past a limit. `environment` serves ${NAME} in values.
 */
int dotenv_parse(const char *path, struct text saved, const struct environment *environment,
                 struct variables *variables, struct findings *findings, struct fault *error);
