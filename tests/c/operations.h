/* Every public operation, on inputs of a chosen size, for the tests that must try them all. */
#ifndef VICINAL_TESTS_OPERATIONS_H
#define VICINAL_TESTS_OPERATIONS_H

#include "check.h"

/* The inputs, which no operation may change, and room for any result. */
typedef struct bench {
    int64_t rows, cols;
    vicinal_view floats, doubles, bytes, classes, nuclei, grains;
    vicinal_contours contours;
    char *inputs, *pristine; /* all of the above in one block, and its copy */
    size_t input_bytes;
    char *result;
    size_t result_bytes, room; /* the first is set by each run */
} bench;

typedef struct operation {
    const char *name;
    vicinal_status (*run)(vicinal_context *context, bench *b, int variant);
    int variant;
    bool is_inexact; /* its results are float32, and differ between devices */
} operation;

/* It ends with a NULL name. */
extern const operation operations[];

bench open_bench(int64_t rows, int64_t cols);
void close_bench(bench *b);

/* Runs it into a result that was scribbled over, and checks that the inputs stay as they were. */
vicinal_status perform(const operation *op, vicinal_context *context, bench *b);

/* The result on one thread of the CPU. The caller frees the bytes. */
typedef struct answer {
    char *bytes;
    size_t size;
} answer;

answer find_answer(const operation *op, bench *b);
bool has_answer(const operation *op, const bench *b, answer expected);

#endif
