/* MATLAB's files through libmatio. An array keeps the shape that MATLAB shows. */
#include "base/cell.h"
#include "files/raster/mat_check.h"
#include "files/raster/mat_choose.h"
#include "files/whole.h"

#include <errno.h>
#include <stdlib.h>

#define MOST_EXPANSION (8 * IO_MOST_INFLATION) /* of doubles that are stored as bytes */

static const struct {
    enum matio_classes kind;
    enum matio_types stored;
} types[] = {[VICINAL_UINT8] = {MAT_C_UINT8, MAT_T_UINT8},
             [VICINAL_INT8] = {MAT_C_INT8, MAT_T_INT8},
             [VICINAL_UINT16] = {MAT_C_UINT16, MAT_T_UINT16},
             [VICINAL_INT16] = {MAT_C_INT16, MAT_T_INT16},
             [VICINAL_UINT32] = {MAT_C_UINT32, MAT_T_UINT32},
             [VICINAL_INT32] = {MAT_C_INT32, MAT_T_INT32},
             [VICINAL_UINT64] = {MAT_C_UINT64, MAT_T_UINT64},
             [VICINAL_INT64] = {MAT_C_INT64, MAT_T_INT64},
             [VICINAL_FLOAT32] = {MAT_C_SINGLE, MAT_T_SINGLE},
             [VICINAL_FLOAT64] = {MAT_C_DOUBLE, MAT_T_DOUBLE}};

/* libmatio reports most damage only through its log. */
static bool has_complained;

static void on_message(int level, char *message) { // NOLINT(readability-non-const-parameter)
    (void)message;
    has_complained |= level <= MATIO_LOG_LEVEL_WARNING;
}

static void watch_log(void) {
    has_complained = false;
    Mat_LogInitFunc("vicinal", on_message);
}

/* 0 for what is not a numeric array. */
static vicinal_type type_of(const matvar_t *variable) {
    for (vicinal_type type = VICINAL_UINT8; type <= VICINAL_FLOAT64; type++) {
        if (types[type].kind == variable->class_type) {
            return type;
        }
    }
    return (vicinal_type)0;
}

/* Complex integers become floats. */
static void join_parts(const matvar_t *variable, const io_layout *layout, char *cells) {
    const mat_complex_split_t *split = variable->data;
    const char *const parts[2] = {split->Re, split->Im};
    const vicinal_type stored = type_of(variable);
    const int to = vc_type_size(vc_part_type(layout->type));
    for (int64_t i = 0; i < io_bytes(layout) / to; i++) {
        const double value = io_value_at(parts[i % 2], i / 2, stored, false);
        vc_write_bits(cells + i * to, to, vc_value_bits(value, vc_part_type(layout->type)));
    }
}

static char *read_cells(mat_t *file, const io_mat_choice *choice, const io_input *input,
                        io_layout *layout, io_error *error) {
    matvar_t *variable = choice->array;
    int64_t shape[IO_MAX_AXES];
    for (int i = 0; i < vc_min(variable->rank, IO_MAX_AXES); i++) {
        shape[i] = (int64_t)variable->dims[i];
    }
    layout->type =
        variable->isComplex ? vicinal_hilbert_type(type_of(variable)) : type_of(variable);
    if (!io_set_shape(layout, shape, variable->rank) ||
        (double)io_bytes(layout) > MOST_EXPANSION * (double)input->size ||
        choice->cells > IO_MOST_INFLATION * (double)input->size ||
        (variable == choice->variable && !io_mat_may_hold(input->file, variable->name, layout))) {
        io_is_truncated(input->path, error);
        return NULL;
    }
    const int64_t count = layout->bands * layout->rows * layout->cols;
    const int64_t parts = variable->isComplex ? 2 * count * vc_type_size(type_of(variable)) : 0;
    has_complained = false;
    errno = 0;
    if (Mat_VarReadDataAll(file, choice->variable) != 0 || !variable->data || has_complained) {
        if (errno == ENOMEM) {
            io_lacks_memory(input->path, (double)(io_bytes(layout) + parts), error);
        } else {
            io_set_error(error, false, "%s is truncated or damaged", input->path);
        }
        return NULL;
    }
    if (!variable->isComplex) {
        char *cells = variable->data;
        variable->data = NULL;
        return cells;
    }
    char *cells = io_hold(input->path, io_bytes(layout), parts, error);
    if (cells) {
        join_parts(variable, layout, cells);
    }
    return cells;
}

io_reader *io_open_mat(io_input *input, io_error *error) {
    watch_log();
    mat_t *file =
        io_mat_is_whole(input->file, input->size) ? Mat_Open(input->path, MAT_ACC_RDONLY) : NULL;
    if (!file) {
        io_set_error(error, false, "%s is truncated or damaged", input->path);
        return NULL;
    }
    io_layout layout = {0};
    io_mat_choice choice = {0};
    const bool is_chosen = io_mat_choose(file, input, &choice, error);
    if (!is_chosen && has_complained && error->status != VICINAL_ERROR_ARGUMENT) {
        io_set_error(error, false, "%s is truncated or damaged", input->path);
    }
    const io_dense dense = {.is_fortran = true,
                            .cells = is_chosen ? read_cells(file, &choice, input, &layout, error)
                                               : NULL};
    Mat_VarFree(choice.variable);
    Mat_Close(file);
    io_reader *reader = dense.cells ? io_dense_reader(input->path, &layout, &dense, error) : NULL;
    if (reader) {
        reader->has_variables = reader->is_matlab = true;
    }
    return reader;
}

static bool write_variable(const io_writer *writer, void *data) {
    const io_layout *layout = &writer->layout;
    const vicinal_type part =
        layout->type == VICINAL_BOOL ? VICINAL_UINT8 : vc_part_type(layout->type);
    const char *name = writer->options.name ? writer->options.name : "result";
    size_t sides[IO_MAX_AXES] = {1, 1};
    for (int i = 0; i < layout->axes; i++) {
        sides[i] = (size_t)io_side(layout, i);
    }
    watch_log();
    /* The library's own header would hold the time of the run. */
    mat_t *file =
        Mat_CreateVer(writer->path, "MATLAB 5.0 MAT-file, written by Vicinal", MAT_FT_MAT5);
    matvar_t *variable = Mat_VarCreate(
        name, types[part].kind, types[part].stored, (int)vc_max(layout->axes, 2), sides, data,
        MAT_F_DONT_COPY_DATA | (vc_type_is_complex(layout->type) ? MAT_F_COMPLEX : 0));
    bool ok = file && variable && Mat_VarWrite(file, variable, MAT_COMPRESSION_NONE) == 0;
    Mat_VarFree(variable);
    ok = (!file || Mat_Close(file) == 0) && ok && !has_complained;
    /* The library does not notice a full disk. */
    int64_t size = 0;
    FILE *written = ok ? vc_open_regular_file(writer->path, &size) : NULL;
    ok = written && size > io_bytes(layout) + 128 + 55 && io_mat_is_whole(written, size);
    if (written) {
        fclose(written);
    }
    return ok;
}

static bool finish(io_writer *writer, io_error *error) {
    const io_layout *layout = &writer->layout;
    if (!vc_type_is_complex(layout->type)) {
        return write_variable(writer, writer->state) || io_cannot_write(writer, error);
    }
    const int64_t bytes = io_bytes(layout);
    const int size = vc_type_size(vc_part_type(layout->type));
    char *parts = io_allocate((size_t)bytes, error);
    for (int64_t i = 0; parts && i < bytes / size; i++) {
        memcpy(parts + i % 2 * (bytes / 2) + i / 2 * size, (const char *)writer->state + i * size,
               (size_t)size);
    }
    const bool ok =
        parts && (write_variable(writer, &(mat_complex_split_t){parts, parts + bytes / 2}) ||
                  io_cannot_write(writer, error));
    free(parts);
    return ok;
}

bool io_start_mat(io_writer *writer, io_error *error) {
    if (io_bytes(&writer->layout) >= INT32_MAX - 1024) {
        return IO_MISUSE(error, "%s can hold up to 2 GB: write .npy", writer->shown);
    }
    return io_fortran_start(writer, finish, error);
}
