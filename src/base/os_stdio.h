/* Reading and writing without stdio's lock, for a stream that one thread alone uses. These are
 * inline because text formats call them for each character. */
#ifndef VC_BASE_OS_STDIO_H
#define VC_BASE_OS_STDIO_H

#include <stdio.h>

static inline int vc_get_char(FILE *file) { return getc_unlocked(file); }
static inline void vc_put_char(int byte, FILE *file) { putc_unlocked(byte, file); }
static inline void vc_put_text(const char *text, FILE *file) { fputs_unlocked(text, file); }
static inline void vc_put_bytes(const void *bytes, size_t count, FILE *file) {
    fwrite_unlocked(bytes, 1, count, file);
}

#endif
