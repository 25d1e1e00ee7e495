/* Keeps secrets in this process's memory from outliving their use. Freed memory is always wiped. */
#pragma once

/* Also keeps the user's other processes from attaching to this one. */
void forbid_core_dumps(void);

/* The half that an exec() undoes. */
void forbid_attaching(void);

/* The weaker half, for a process that /proc must go on showing. */
void limit_core_size_to_zero(void);
