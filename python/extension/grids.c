/* Describing host arrays by the buffer protocol, and GPU arrays by DLPack. */
#include "extension.h"

/* The layout of DLPack's DLTensor, with which a capsule named "dltensor" begins. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device;
    int32_t axes;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    const int64_t *shape, *strides; /* strides count cells, and are NULL for a dense array */
    uint64_t byte_offset;
} dl_tensor;

enum { DL_CUDA = 2, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_COMPLEX = 5, DL_BOOL = 6, DL_OTHER = 255 };

static bool set_type(int code, int64_t size, vicinal_grid *grid) {
    static const struct {
        int code;
        vicinal_type type;
    } types[] = {{DL_BOOL, VICINAL_BOOL},         {DL_UINT, VICINAL_UINT8},
                 {DL_INT, VICINAL_INT8},          {DL_UINT, VICINAL_UINT16},
                 {DL_INT, VICINAL_INT16},         {DL_UINT, VICINAL_UINT32},
                 {DL_INT, VICINAL_INT32},         {DL_UINT, VICINAL_UINT64},
                 {DL_INT, VICINAL_INT64},         {DL_FLOAT, VICINAL_FLOAT32},
                 {DL_FLOAT, VICINAL_FLOAT64},     {DL_COMPLEX, VICINAL_COMPLEX64},
                 {DL_COMPLEX, VICINAL_COMPLEX128}};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        if (types[i].code == code && (int64_t)vicinal_type_size(types[i].type) == size) {
            grid->type = types[i].type;
            return true;
        }
    }
    PyErr_SetString(PyExc_TypeError, "an array must hold bool, integers, float32 or float64");
    return false;
}

/* The capsule stays unconsumed, so it frees the tensor itself once the call is over. */
static bool from_capsule(py_call *call, PyObject *capsule, vicinal_grid *grid) {
    const dl_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor || !set_type(tensor->type_lanes == 1 ? tensor->type_code : DL_OTHER,
                             tensor->type_bits / 8, grid)) {
        return false;
    }
    if (tensor->device_type != DL_CUDA && tensor->device_type != DL_CUDA_MANAGED) {
        PyErr_SetString(PyExc_TypeError, "an array lies on a device that is not a CUDA GPU");
        return false;
    }
    int64_t *strides =
        tensor->strides ? py_allocate(call, (size_t)tensor->axes, sizeof *strides) : NULL;
    for (int i = 0; strides && i < tensor->axes; i++) {
        /* Unsigned, because CuPy divides a negative stride as an unsigned number. */
        strides[i] = (int64_t)((uint64_t)tensor->strides[i] * (tensor->type_bits / 8));
    }
    grid->data = (char *)tensor->data + tensor->byte_offset;
    grid->place = VICINAL_CUDA(tensor->device);
    grid->axis_count = tensor->axes;
    grid->shape = tensor->shape;
    grid->strides = strides;
    return strides || !tensor->strides;
}

_Static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "a buffer's shape serves as a grid's");

static bool from_buffer(const Py_buffer *buffer, vicinal_grid *grid) {
    const char *format = buffer->format ? buffer->format : "B";
    const char *other_order = PY_LITTLE_ENDIAN ? ">!" : "<";
    grid->flags = format[0] && strchr(other_order, format[0]) ? VICINAL_SWAPPED : 0;
    format += strspn(format, "@=<>!^");
    int code = format[0] == 'Z' ? DL_COMPLEX : DL_OTHER;
    if (format[0] && !format[1]) {
        code = strchr("bhilq", format[0])   ? DL_INT
               : strchr("BHILQ", format[0]) ? DL_UINT
               : strchr("fd", format[0])    ? DL_FLOAT
               : format[0] == '?'           ? DL_BOOL
                                            : DL_OTHER;
    }
    grid->data = buffer->buf;
    grid->axis_count = buffer->ndim;
    grid->shape = (const int64_t *)buffer->shape;
    grid->strides = (const int64_t *)buffer->strides;
    return set_type(code, buffer->itemsize, grid);
}

static bool take_cells(py_call *call, PyObject *object, bool is_output, vicinal_grid *grid) {
    if (PyCapsule_CheckExact(object)) {
        return from_capsule(call, object, grid);
    }
    if (py_is_cupy(object)) {
        return py_take_cupy(call, object, grid);
    }
    const Py_buffer *buffer = py_hold_buffer(call, object, is_output);
    return buffer && from_buffer(buffer, grid);
}

static bool take_mask(py_call *call, PyObject *object, vicinal_grid *grid) {
    vicinal_grid mask = {0};
    if (!take_cells(call, object, false, &mask)) {
        return false;
    }
    if (mask.axis_count != grid->axis_count || mask.place != grid->place ||
        memcmp(mask.shape, grid->shape, (size_t)mask.axis_count * sizeof *mask.shape) != 0) {
        PyErr_SetString(PyExc_ValueError, "a mask must have the shape and the place of its cells");
        return false;
    }
    grid->mask = mask.data;
    grid->mask_strides = mask.strides;
    return true;
}

typedef bool entry_taker(py_call *call, PyObject *object, void *entry);

static bool take_index(py_call *call, PyObject *object, void *entry) {
    (void)call;
    return py_take_integer("a region", object, entry);
}

static bool take_word(py_call *call, PyObject *object, void *entry) {
    (void)call;
    return py_take_text("the name or the units of an axis", object, entry);
}

static bool take_reals(py_call *call, PyObject *object, void *entry) {
    const Py_buffer *buffer = py_hold_buffer(call, object, false);
    *(const double **)entry = buffer ? buffer->buf : NULL;
    return buffer;
}

/* A tuple with an item or None for each axis, as an array of entries of 8 bytes. */
static const void *take_axes(py_call *call, PyObject *tuple, const vicinal_grid *grid,
                             entry_taker *take) {
    int64_t *entries = py_allocate(call, (size_t)grid->axis_count, sizeof *entries);
    for (int i = 0; entries && i < grid->axis_count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        entries = item && (item == Py_None || take(call, item, &entries[i])) ? entries : NULL;
    }
    return entries;
}

static bool take_region(py_call *call, PyObject *object, vicinal_grid *grid) {
    PyObject *given[2] = {NULL};
    return PyArg_ParseTuple(object, "OO", &given[0], &given[1]) &&
           (grid->origins = take_axes(call, given[0], grid, take_index)) &&
           (grid->wholes = take_axes(call, given[1], grid, take_index));
}

static bool take_optional(PyObject *object, vicinal_number *number) {
    return object == Py_None || py_take_number("an attribute", object, number);
}

/* The fields of vicinal._facts.Values. */
static bool take_values(PyObject *object, vicinal_grid *grid) {
    PyObject *given[3] = {NULL};
    int kind = 0;
    int size = 0;
    bool ok =
        PyArg_ParseTuple(object, "OOOddp(Ci)p", &given[0], &given[1], &given[2], &grid->scale,
                         &grid->offset, &grid->is_unscaled, &kind, &size, &grid->holds_classes) &&
        take_optional(given[1], &grid->valid_min) && take_optional(given[2], &grid->valid_max);
    if (ok && PyTuple_Size(given[0]) > VICINAL_MORE_NODATA) {
        PyErr_Format(PyExc_ValueError, "a states more than %d missing values",
                     VICINAL_MORE_NODATA + 1);
        return false;
    }
    for (Py_ssize_t i = 0; ok && i < PyTuple_Size(given[0]); i++) {
        ok = take_optional(PyTuple_GetItem(given[0], i), &grid->more_nodata[i]);
    }
    vicinal_grid packed = {0};
    ok = ok && (!size || set_type(kind == 'i'   ? DL_INT
                                  : kind == 'u' ? DL_UINT
                                                : DL_FLOAT,
                                  size, &packed));
    grid->packed_type = packed.type;
    return ok;
}

/* The fields of vicinal._facts.Facts. */
static bool take_facts(py_call *call, PyObject *object, vicinal_grid *grid) {
    enum { NAMES, UNITS, CENTERS, STANDARD_NAMES, TRANSFORM, VALUES, LATITUDES, FIELDS };
    PyObject *given[FIELDS] = {NULL};
    grid->label = "a";
    return PyArg_ParseTuple(object, "OOOOOOiddddOdd", &given[NAMES], &given[UNITS], &given[CENTERS],
                            &given[STANDARD_NAMES], &given[TRANSFORM], &given[VALUES],
                            &grid->system, &grid->unit, &grid->semi_major_axis, &grid->flattening,
                            &grid->worst_scale, &given[LATITUDES], &grid->longitude_step,
                            &grid->worst_area_scale) &&
           take_values(given[VALUES], grid) &&
           (grid->names = take_axes(call, given[NAMES], grid, take_word)) &&
           (grid->units = take_axes(call, given[UNITS], grid, take_word)) &&
           (grid->centers = take_axes(call, given[CENTERS], grid, take_reals)) &&
           (grid->standard_names = take_axes(call, given[STANDARD_NAMES], grid, take_word)) &&
           (given[TRANSFORM] == Py_None || take_reals(call, given[TRANSFORM], &grid->transform)) &&
           (given[LATITUDES] == Py_None || take_reals(call, given[LATITUDES], &grid->latitudes));
}

vicinal_grid *py_take_grid(py_call *call, PyObject *object, bool is_output) {
    enum { CELLS, MASK, REGION, NODATA, FACTS, FIELDS };
    PyObject *given[FIELDS] = {NULL};
    const Py_ssize_t count = PyTuple_CheckExact(object) ? PyTuple_Size(object) : 0;
    given[CELLS] = object;
    for (int i = 0; i < count && i < FIELDS; i++) {
        given[i] = PyTuple_GetItem(object, i);
        given[i] = i == CELLS || given[i] != Py_None ? given[i] : NULL;
    }
    vicinal_grid *grid = py_allocate(call, 1, sizeof *grid);
    const bool ok = grid && take_cells(call, given[CELLS], is_output, grid) &&
                    (!given[MASK] || take_mask(call, given[MASK], grid)) &&
                    (!given[REGION] || take_region(call, given[REGION], grid)) &&
                    (!given[NODATA] || py_take_number("nodata", given[NODATA], &grid->nodata)) &&
                    (!given[FACTS] || take_facts(call, given[FACTS], grid));
    if (ok) {
        grid->size = sizeof *grid;
    }
    return ok ? grid : NULL;
}

vicinal_view py_view_of(const vicinal_grid *grid) {
    vicinal_view view = {grid->data, grid->type, grid->place, 1, 1, 1, .flags = grid->flags};
    int64_t *const lengths[] = {&view.cols, &view.rows, &view.layers};
    int64_t *const strides[] = {&view.col_stride, &view.row_stride, &view.layer_stride};
    int64_t dense = (int64_t)vicinal_type_size(grid->type);
    for (int64_t i = 0, axis = grid->axis_count - 1; i < 3 && axis >= 0; i++, axis--) {
        *lengths[i] = grid->shape[axis];
        *strides[i] = grid->strides ? grid->strides[axis] : dense;
        dense *= grid->shape[axis];
    }
    return view;
}
