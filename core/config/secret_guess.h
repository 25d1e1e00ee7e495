/* Guesses at whether something is a secret: by the name that it stands under, or by its looks. */
#pragma once

#include "core/base/text.h"

/* How readily a name is taken for a secret's. Each grade accepts fewer than the one before. */
enum suspicion {
    SUSPECT_WIDELY,   /* For masking, where a miss costs more than a false alarm: TOKEN_FILE. */
    SUSPECT_NARROWLY, /* For acting on: TOKEN_2, but not TOKEN_FILE or MAX_TOKENS. */
    SUSPECT_SURELY,   /* For calling a blank value a mistake: API_TOKEN, but not TOKEN_2. */
};

bool name_is_secret(struct text name, enum suspicion suspicion);

/* SUSPECT_NARROWLY for a variable, with the well-known exceptions such as PWD and BW_SESSION. */
bool variable_is_secret(struct text name);

/*
 * Whether the variable describes the machine and chooses no account. Such variables are all that an
 * isolated profile takes from the shell. A list of dangerous names could never be complete:
 * AWS_PROFILE, DATABASE_URL and KUBECONFIG choose an account as surely as a token does.
 */
bool variable_describes_machine(struct text name);

#define TOKEN_CHARACTERS ASCII_WORD "-"

enum { SHORTEST_TOKEN = 20 };

/* The token that the text starts with, if a known prefix gives it away; else empty. */
struct text known_token_at(struct text text);

/* Whether a word of TOKEN_CHARACTERS mixes its letters and digits as only generated text does. */
bool word_looks_random(struct text word);

/* The word without a label such as ghp_ or sk-proj-, which may be shown. */
struct text word_after_label(struct text word);

/* Whether a long word after this text is a digest, a commit or a part of a local path. */
bool leads_to_public_word(struct text before);

/* Whether a long word under this name only identifies something, as under ACCOUNT_ID. */
bool name_is_of_identifier(struct text name);

/* Whether the name only sounds like a secret's, as --no-auth and PROJECT_KEY do. */
bool name_is_false_alarm(struct text name);

/* Whether a value under a secret's name is none: a path, a flag, or a word such as "false". */
bool value_is_harmless(struct text value);

/* The password of user:password@host or user/password@host with no scheme before it; else empty. */
struct text password_in_address(struct text word);
