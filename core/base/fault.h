/* Why something cannot be done, and what to do about it. */
#pragma once

/* Neither string quotes a user's file, which may hold a secret. */
struct fault {
    const char *cause; /* NULL if nothing is wrong */
    const char *cure;
    unsigned line;   /* It counts from 1, and is 0 if the fault is not about a line. */
    unsigned column; /* It counts in the same way. */
};
