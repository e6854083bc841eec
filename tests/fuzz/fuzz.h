/* Targets for libFuzzer, which scripts/fuzz.sh builds into one program. */
#ifndef VC_FUZZ_H
#define VC_FUZZ_H

#include "files/raster.h"

#include <stdlib.h>

#define FUZZ_PATH "input"

#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *source, int line);

/* The last byte of an input is its options, a bit each; the rest is the file or the text. */
typedef struct fuzz_case {
    const char *bytes; /* followed by a zero byte */
    size_t size;
    unsigned options;
    vicinal_context *context;
} fuzz_case;

/* Makes the bytes the content of FUZZ_PATH. */
void fuzz_write_file(const fuzz_case *given);

/* Opens FUZZ_PATH, and reads all its cells. */
void fuzz_read_grid(const io_read_options *options);

void fuzz_npy(const fuzz_case *given);
void fuzz_pnm(const fuzz_case *given);
void fuzz_csv(const fuzz_case *given);
void fuzz_metaimage(const fuzz_case *given);
void fuzz_vti(const fuzz_case *given);
void fuzz_contours(const fuzz_case *given);
void fuzz_window(const fuzz_case *given);
void fuzz_lengths(const fuzz_case *given);
void fuzz_rule(const fuzz_case *given);

#endif
