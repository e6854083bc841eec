/* Writing a grid as a table of numbers, with every bit. */
#include "base/number.h"
#include "files/text/print.h"
#include "files/text/table.h"

/* A complex cell is two fields, and a signal of one axis a column. */
static bool write_rows(io_writer *writer, int64_t band, int64_t row, int64_t rows,
                       const void *cells, io_error *error) {
    (void)band, (void)row;
    const io_layout *layout = &writer->layout;
    const vicinal_type type = vc_part_type(layout->type);
    const int size = vc_type_size(type);
    const bool is_column = layout->axes == 1 && writer->options.name;
    const int64_t cols = (is_column ? 1 : layout->cols) * (vc_type_size(layout->type) / size);
    uint64_t hole = 0;
    const bool has_holes =
        writer->missing == IO_STATES_MISSING && vc_number_bits(layout->nodata, type, &hole);
    for (int64_t y = 0;
         y < (is_column ? layout->cols : rows) && !io_is_cancelled(writer->options.job); y++) {
        for (int64_t x = 0; x < cols; x++) {
            const uint64_t bits = vc_read_bits((const char *)cells + (y * cols + x) * size, size);
            if (has_holes && bits == hole) {
                fputs("nan", writer->state);
            } else {
                io_print_cell(writer->state, bits, type);
            }
            fputc(x + 1 < cols ? ',' : '\n', writer->state);
        }
        if (ferror((FILE *)writer->state)) {
            return io_cannot_write(writer, error);
        }
    }
    return true;
}

bool io_start_csv(io_writer *writer, io_error *error) {
    const char *heading = vc_type_is_complex(writer->layout.type) ? IO_COMPLEX_MARK
                              " each sample is two fields, I and then Q"
                                                                  : writer->options.heading;
    writer->write = write_rows;
    writer->missing =
        writer->options.result_nodata.kind ? IO_CANNOT_STATE_MISSING : IO_STATES_MISSING;
    return io_need_one_band(writer, error) && io_stream_start(writer, error) &&
           (!heading || fprintf(writer->state, "%s\n", heading) > 0 ||
            io_cannot_write(writer, error));
}
