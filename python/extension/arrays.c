/* Views of host arrays by the buffer protocol, and of GPU arrays by DLPack. */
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

static bool set_type(const char *name, int code, int64_t size, vicinal_view *view) {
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
            view->type = types[i].type;
            return true;
        }
    }
    PyErr_Format(PyExc_TypeError, "%s must hold bool, integers, float32 or float64", name);
    return false;
}

/* Sets one axis, counted from the last. */
static void set_axis(vicinal_view *view, int from_last, int64_t length, int64_t stride) {
    int64_t *const lengths[] = {&view->cols, &view->rows, &view->layers};
    int64_t *const strides[] = {&view->col_stride, &view->row_stride, &view->layer_stride};
    *lengths[from_last] = length;
    *strides[from_last] = stride;
}

static bool check_axes(const char *name, int axes) {
    if (axes < 1 || axes > 3) {
        PyErr_Format(PyExc_ValueError, "%s has %d axes here; it needs 1 to 3", name, axes);
    }
    return axes >= 1 && axes <= 3;
}

/* The capsule stays unconsumed, so it frees the tensor itself once the call is over. */
static bool from_capsule(const char *name, PyObject *capsule, vicinal_view *view) {
    const dl_tensor *tensor = PyCapsule_GetPointer(capsule, "dltensor");
    if (!tensor || !check_axes(name, tensor->axes) ||
        !set_type(name, tensor->type_lanes == 1 ? tensor->type_code : DL_OTHER,
                  tensor->type_bits / 8, view)) {
        return false;
    }
    if (tensor->device_type != DL_CUDA && tensor->device_type != DL_CUDA_MANAGED) {
        PyErr_Format(PyExc_TypeError, "%s lies on a device that is not a CUDA GPU", name);
        return false;
    }
    view->data = (char *)tensor->data + tensor->byte_offset;
    view->place = VICINAL_CUDA(tensor->device);
    uint64_t dense = 1;
    for (int i = tensor->axes - 1; i >= 0; i--) {
        /* Unsigned, because CuPy divides a negative stride as an unsigned number. */
        const uint64_t cells = tensor->strides ? (uint64_t)tensor->strides[i] : dense;
        set_axis(view, tensor->axes - 1 - i, tensor->shape[i],
                 (int64_t)(cells * (tensor->type_bits / 8)));
        dense *= (uint64_t)tensor->shape[i];
    }
    return true;
}

static bool from_buffer(const char *name, const Py_buffer *buffer, vicinal_view *view) {
    const char *format = buffer->format ? buffer->format : "B";
    const char *other_order = PY_LITTLE_ENDIAN ? ">!" : "<";
    view->flags = format[0] && strchr(other_order, format[0]) ? VICINAL_SWAPPED : 0;
    format += strspn(format, "@=<>!^");
    int code = format[0] == 'Z' ? DL_COMPLEX : DL_OTHER;
    if (format[0] && !format[1]) {
        code = strchr("bhilq", format[0])   ? DL_INT
               : strchr("BHILQ", format[0]) ? DL_UINT
               : strchr("fd", format[0])    ? DL_FLOAT
               : format[0] == '?'           ? DL_BOOL
                                            : DL_OTHER;
    }
    if (!check_axes(name, buffer->ndim) || !set_type(name, code, buffer->itemsize, view)) {
        return false;
    }
    view->data = buffer->buf;
    for (int i = 0; i < buffer->ndim; i++) {
        set_axis(view, buffer->ndim - 1 - i, buffer->shape[i], buffer->strides[i]);
    }
    return true;
}

/* Places the view, and leaves *object as the array itself. */
static bool take_region(PyObject **object, vicinal_view *view) {
    long long given[4] = {0};
    if (!PyArg_ParseTuple(*object, "OLLLL", object, &given[0], &given[1], &given[2], &given[3])) {
        return false;
    }
    view->first_row = given[0];
    view->whole_rows = given[1];
    view->first_col = given[2];
    view->whole_cols = given[3];
    return true;
}

bool py_take_array(py_call *call, const char *name, PyObject *object, bool is_output,
                   const vicinal_view **view) {
    *view = NULL;
    if (object == Py_None) {
        return true;
    }
    py_array *array = &call->arrays[call->array_count++];
    array->view = (vicinal_view){.layers = 1, .rows = 1, .cols = 1};
    array->buffer.obj = NULL;
    *view = &array->view;
    if (PyTuple_CheckExact(object) && !take_region(&object, &array->view)) {
        return false;
    }
    if (PyCapsule_CheckExact(object)) {
        return from_capsule(name, object, &array->view);
    }
    return PyObject_GetBuffer(object, &array->buffer,
                              is_output ? PyBUF_RECORDS : PyBUF_RECORDS_RO) == 0 &&
           from_buffer(name, &array->buffer, &array->view);
}

bool py_begin_grids(py_call *call, py_grids *grids, const vicinal_view **mask,
                    vicinal_number *nodata) {
    return py_call_begin(call, grids->settings) &&
           py_take_array(call, "a", grids->input, false, &grids->input_view) &&
           py_take_array(call, "mask", grids->mask, false, mask) &&
           py_take_array(call, "out", grids->out, true, &grids->out_view) &&
           py_take_number("nodata", grids->nodata, nodata);
}
