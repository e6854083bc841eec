#include "files/decoder.h"

#define HELD_BYTES (1 << 17)

static const vicinal_number none = {VICINAL_NUMBER_NONE, {0}};

static bool settle(const io_decoder *decoder, vicinal_grid stated, vicinal_grid *settled,
                   int64_t count, bool *differs, io_error *error) {
    stated.size = sizeof stated;
    stated.axis_count = 1;
    stated.shape = &count;
    return vicinal_settle(decoder->context, &stated, settled, differs) == VICINAL_OK ||
           IO_FAIL(error, "%s", vicinal_context_error(decoder->context));
}

/* The last of `more_nodata` is the user's, which the library cannot apply to scaled values. */
bool io_plan_decoding(io_decoder *decoder, const io_read_options *options, bool as_doubles,
                      io_reader *reader, io_error *error) {
    vicinal_grid *stated = &decoder->stated;
    if (!decoder->context && !(decoder->context = vicinal_context_create(NULL))) {
        return IO_FAIL(error, "out of memory");
    }
    vicinal_context_set_threads(decoder->context, 1);
    if (options->clears_nodata) {
        stated->nodata = stated->valid_min = stated->valid_max = none;
        memset(stated->more_nodata, 0, sizeof stated->more_nodata);
    }
    stated->is_unscaled = options->is_unscaled;
    const bool has_scale =
        !stated->is_unscaled && stated->scale != 0 && (stated->scale != 1 || stated->offset != 0);
    reader->is_scaled = reader->applies_nodata = has_scale || as_doubles;
    reader->scale = has_scale ? stated->scale : 0;
    reader->offset = has_scale ? stated->offset : 0;
    stated->more_nodata[VICINAL_MORE_NODATA - 1] = reader->is_scaled ? options->nodata : none;
    decoder->settled = (vicinal_grid){.type = as_doubles ? VICINAL_FLOAT64 : 0};
    if (!settle(decoder, *stated, &decoder->settled, 0, &decoder->differs, error)) {
        return false;
    }
    reader->layout.type = decoder->settled.type;
    reader->layout.nodata = decoder->settled.nodata;
    return true;
}

void *io_stored_place(const io_decoder *decoder, void *cells, int64_t count) {
    return (char *)cells +
           count * (vc_type_size(decoder->settled.type) - vc_type_size(decoder->stated.type));
}

/* Decoded cells are at least as wide, so they overwrite only stored ones that are done with. */
bool io_decode(const io_decoder *decoder, void *cells, int64_t count, io_error *error) {
    const int size = vc_type_size(decoder->stated.type);
    const char *stored = io_stored_place(decoder, cells, count);
    _Alignas(64) char held[HELD_BYTES];
    vicinal_grid from = decoder->stated;
    bool differs = decoder->differs;
    bool ok = true;
    from.data = held;
    for (int64_t done = 0; ok && differs && done < count; done += HELD_BYTES / size) {
        const int64_t part = vc_min(HELD_BYTES / size, count - done);
        vicinal_grid to = decoder->settled;
        to.data = (char *)cells + done * vc_type_size(to.type);
        memcpy(held, stored + done * size, (size_t)(part * size));
        ok = settle(decoder, from, &to, part, &differs, error);
    }
    return ok;
}

bool io_take_missing(io_decoder *decoder, const char *path, const char *attribute,
                     const vicinal_number *numbers, int64_t count, io_error *error) {
    vicinal_grid *stated = &decoder->stated;
    const bool is_range = strcmp(attribute, "valid_range") == 0;
    if (count == 0) {
        return true;
    }
    if (strcmp(attribute, "missing_value") == 0) {
        for (int64_t i = 0; i < vc_min(count, VICINAL_MORE_NODATA - 1); i++) {
            stated->more_nodata[i] = numbers[i];
        }
        return count < VICINAL_MORE_NODATA ||
               IO_FAIL(error, "%s lists more than %d of missing_value", path,
                       VICINAL_MORE_NODATA - 1);
    }
    if (count != 1 + is_range) {
        return IO_FAIL(error, "the %s of %s has %lld numbers: pass --nodata=none to ignore it",
                       attribute, path, (long long)count);
    }
    if (is_range || strcmp(attribute, "valid_min") == 0) {
        stated->valid_min = numbers[0];
    }
    if (is_range || strcmp(attribute, "valid_max") == 0) {
        stated->valid_max = numbers[count - 1];
    }
    return true;
}
