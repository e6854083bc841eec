/* Runs the target that FUZZ_TARGET names, in the current folder. */
#include "fuzz.h"

#include "base/portable.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*run)(const fuzz_case *given);
} targets[] = {{"npy", fuzz_npy},       {"pnm", fuzz_pnm},
               {"csv", fuzz_csv},       {"metaimage", fuzz_metaimage},
               {"vti", fuzz_vti},       {"contours", fuzz_contours},
               {"window", fuzz_window}, {"lengths", fuzz_lengths},
               {"rule", fuzz_rule}};

static void (*target)(const fuzz_case *given);
static vicinal_context *context;
static int file;

void fuzz_fail(const char *condition, const char *source, int line) {
    fprintf(stderr, "%s:%d: %s is false\n", source, line, condition);
    abort();
}

void fuzz_write_file(const fuzz_case *given) {
    FUZZ_REQUIRE(pwrite(file, given->bytes, given->size, 0) == (ssize_t)given->size);
    FUZZ_REQUIRE(ftruncate(file, (off_t)given->size) == 0);
}

static void start(void) {
    const char *name = getenv("FUZZ_TARGET");
    for (int i = 0; name && i < VC_COUNT(targets); i++) {
        target = strcmp(name, targets[i].name) == 0 ? targets[i].run : target;
    }
    FUZZ_REQUIRE(target);
    context = vicinal_context_create(NULL);
    file = open(FUZZ_PATH, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    FUZZ_REQUIRE(context && file >= 0);
}

/* A MetaImage header may name a data file, but none outside this folder. */
__attribute__((no_sanitize("coverage"))) static bool names_other_folder(const fuzz_case *given) {
    static const char key[] = "elementdatafile";
    size_t matched = 0;
    for (size_t i = 0; i < given->size; i++) {
        const int c = tolower((unsigned char)given->bytes[i]);
        if (!key[matched] && (c == '/' || c == '\\')) {
            return true;
        }
        if (c && key[matched]) {
            matched = c == key[matched] ? matched + 1 : c == key[0];
        }
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!target) {
        start();
    }
    if (size > 0) {
        char *bytes = malloc(size);
        FUZZ_REQUIRE(bytes);
        memcpy(bytes, data, size - 1);
        bytes[size - 1] = '\0';
        const fuzz_case given = {bytes, size - 1, data[size - 1], context};
        if (!names_other_folder(&given)) {
            target(&given);
        }
        free(bytes);
    }
    return 0;
}
