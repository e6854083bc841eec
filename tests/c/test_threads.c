/* Every operation on several threads, which must give the bits of one. The inputs are large enough
 * that they share the work, so that ThreadSanitizer has something to see. */
#include "core/context.h"
#include "operations.h"

int main(void) {
    bench b = open_bench(1000, 1100);
    for (const operation *op = operations; op->name; op++) {
        const answer expected = find_answer(op, &b);
        vicinal_context *context = vicinal_context_create(NULL);
        vicinal_context_set_device(context, "cpu");
        vicinal_context_set_threads(context, 4);
        printf("%s\n", op->name);
        CHECK(perform(op, context, &b) == VICINAL_OK);
        CHECK(b.result_bytes == expected.size &&
              memcmp(b.result, expected.bytes, expected.size) == 0);
        const bool does_no_grid_work = context->report.device[0] == '\0';
        CHECK(context->pool || does_no_grid_work);
        vicinal_context_destroy(context);
        free(expected.bytes);
    }
    close_bench(&b);
    return 0;
}
