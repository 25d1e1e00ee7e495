/*
 * Keeps secrets in this process's memory from being read by others, or outliving their use.
 *
 * memory.c also replaces free() and realloc() for the whole process, so that freed memory is always
 * wiped. Secrets pass through the buffers of libyaml, libfuse, libcurl and its TLS library, and the
 * first two have no allocator hook. The blocks are still glibc's, and are reused as ever. The cost
 * is a pass over each freed block, and a copy whenever realloc() must grow one.
 */
#pragma once

/* Does both of the below. */
void forbid_core_dumps(void);

/* PR_SET_DUMPABLE=0 blocks ptrace, /proc/PID/mem and core dumps, until the next exec(). */
void forbid_attaching(void);

/* RLIMIT_CORE=0 outlasts an exec(), and leaves /proc/PID/environ readable. */
void limit_core_size_to_zero(void);
