/* Blocks of any length give the bits of one call, and allocate nothing. */
#include "check.h"

enum { LINES = 9, MOST_SAMPLES = 90000, ALL = LINES * MOST_SAMPLES };

static int16_t samples[ALL];
static float whole[2 * ALL], streamed[2 * ALL];

static void *allocate(void *count, size_t bytes, int place) {
    ++*(int *)count;
    return place == VICINAL_HOST ? malloc(bytes) : NULL;
}

static void release(void *count, void *memory, int place) {
    (void)count, (void)place;
    free(memory);
}

/* Samples `first` to `first + count` of lines of this length. */
static vicinal_view part(void *data, vicinal_type type, vicinal_axis axis, int64_t length,
                         int64_t first, int64_t count) {
    const bool down = axis == VICINAL_ALONG_ROWS;
    const vicinal_view all =
        vicinal_host_view(data, type, down ? length : LINES, down ? LINES : length);
    vicinal_view view = down ? vicinal_view_region(&all, first, 0, count, LINES)
                             : vicinal_view_region(&all, 0, first, LINES, count);
    view.first_row = view.first_col = view.whole_rows = view.whole_cols = 0;
    return view;
}

static void compare(vicinal_context *context, const int *allocations,
                    const vicinal_hilbert_options *options, vicinal_type result, int64_t length) {
    const vicinal_axis axis = options->axis;
    const vicinal_view input = part(samples, VICINAL_INT16, axis, length, 0, length);
    const vicinal_view output = part(whole, result, axis, length, 0, length);
    CHECK((result == VICINAL_FLOAT32 ? vicinal_envelope : vicinal_hilbert)(context, &input, &output,
                                                                           options) == VICINAL_OK);

    vicinal_stream *stream = NULL;
    CHECK(vicinal_stream_create(context, VICINAL_INT16, result, LINES, options, &stream) ==
          VICINAL_OK);
    const int before = *allocations;
    for (int round = 0; round < 2; round++) {
        int64_t given = 0;
        int64_t count = 0;
        memset(streamed, 0x55, (size_t)output.layer_stride);
        for (int64_t taken = 0, size = round ? 70000 : 0; taken < length; taken += size) {
            size = round ? size : (size * 7 + 1) % 1500;
            size = size < length - taken ? size : length - taken;
            const vicinal_view block = part(samples, VICINAL_INT16, axis, length, taken, size);
            const vicinal_view out = part(streamed, result, axis, length, given, size);
            CHECK(vicinal_stream_push(stream, &block, &out, &count) == VICINAL_OK);
            given += count;
        }
        const vicinal_view rest = part(streamed, result, axis, length, given, length - given);
        CHECK(vicinal_stream_finish(stream, &rest, &count) == VICINAL_OK);
        CHECK(given + count == length && count <= options->taps / 2);
        CHECK(memcmp((const void *)whole, (const void *)streamed, (size_t)output.layer_stride) ==
              0);
    }
    CHECK(*allocations == before);
    vicinal_stream_destroy(stream);
}

static void compare_all(vicinal_context *context, const int *allocations, int64_t longest) {
    vicinal_hilbert_options options;
    vicinal_hilbert_defaults(&options, sizeof options);
    for (int i = 0; i < 15; i++) {
        const vicinal_border borders[] = {VICINAL_BORDER_CONSTANT, VICINAL_BORDER_NEAREST,
                                          VICINAL_BORDER_REFLECT, VICINAL_BORDER_MIRROR,
                                          VICINAL_BORDER_SKIP};
        options.taps = i % 4 ? 63 : 21;
        options.border = borders[i % 5];
        options.axis = (vicinal_axis)(i % 2);
        compare(context, allocations, &options, i % 3 ? VICINAL_FLOAT32 : VICINAL_COMPLEX64,
                i < 5    ? longest
                : i < 10 ? 40
                         : 7);
    }
}

int main(void) {
    int allocations = 0;
    for (uint32_t i = 0; i < ALL; i++) {
        samples[i] = (int16_t)(i * i * 2654435761U >> 16);
    }
    vicinal_context *context =
        vicinal_context_create(&(vicinal_allocator){allocate, release, &allocations});
    CHECK(vicinal_context_set_device(context, "cpu") == VICINAL_OK);
    compare_all(context, &allocations, MOST_SAMPLES);
    CHECK(vicinal_context_set_device(context, "reference") == VICINAL_OK);
    compare_all(context, &allocations, 2000);

    vicinal_stream *stream = NULL;
    CHECK(vicinal_stream_create(context, VICINAL_INT16, VICINAL_FLOAT32, 1, NULL, &stream) ==
          VICINAL_ERROR_ARGUMENT);
    CHECK(strstr(vicinal_context_error(context), "taps") && !stream);
    vicinal_context_destroy(context);

    context = vicinal_context_create(NULL);
    if (vicinal_gpu_count(context) > 0) {
        CHECK(vicinal_context_set_device(context, "cuda") == VICINAL_OK);
        compare_all(context, &allocations, MOST_SAMPLES);
    }
    vicinal_context_destroy(context);
    return 0;
}
