/* Cells with no header, in C's order. The user tells their shape and type. */
#include "base/cell.h"
#include "files/format.h"

io_reader *io_open_raw(io_input *input, io_error *error) {
    const io_raw *raw = input->options->raw;
    io_layout layout = {.type = raw->type};
    int64_t shape[IO_MAX_AXES];
    const int64_t bytes = input->size - raw->offset;
    double known = vc_type_size(raw->type);
    for (int i = 0; i < raw->axes; i++) {
        known *= (double)vc_max(raw->shape[i], 1);
    }
    for (int i = 0; i < raw->axes; i++) {
        shape[i] = raw->shape[i] < 0 ? (int64_t)((double)bytes / known) : raw->shape[i];
    }
    if (bytes <= 0 || !io_set_shape(&layout, shape, raw->axes) || io_bytes(&layout) != bytes) {
        io_set_error(
            error, true, "%s has %lld bytes%s, but --shape and --dtype ask for %s%.0f", input->path,
            (long long)vc_max(bytes, 0), raw->offset ? " after " VC_OPTION_MARK "offset" : "",
            memcmp(shape, raw->shape, (size_t)raw->axes * sizeof *shape) ? "a multiple of " : "",
            known);
        return NULL;
    }
    const io_dense dense = {
        .file = input->file, .start = raw->offset, .is_swapped = raw->is_swapped};
    input->file = NULL;
    return io_dense_reader(input->path, &layout, &dense, error);
}

bool io_start_raw(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    char *text = writer->note.text;
    const size_t size = sizeof writer->note.text;
    snprintf(text, size, "a raw file does not tell what it holds: --dtype %s --shape ",
             vicinal_type_name(layout->type));
    for (int i = 0; i < layout->axes; i++) {
        snprintf(text + strlen(text), size - strlen(text), "%s%lld", i ? "x" : "",
                 (long long)io_side(layout, i));
    }
    writer->note.is_warning = vc_type_is_complex(layout->type); /* its parts pass for samples */
    return io_dense_start(writer, "", 0, error);
}
