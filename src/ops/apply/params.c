#include "ops/apply/params.h"

static vicinal_status take_number(vc_call *call, const char *name, const vicinal_option *value,
                                  double *number) {
    char text[VC_SPELLED_SIZE];
    const vicinal_status status = vc_take_real(call->context, "", value, number);
    return status == VICINAL_OK
               ? VICINAL_OK
               : VC_FAIL(call->context, status, "the parameter '%.80s' must be a number, not %s",
                         name, vc_spell_value(value, text));
}

static vicinal_status take_view(vc_call *call, const vicinal_view *view,
                                vicinal_rule_array *array) {
    const int64_t size = sizeof(double);
    if (view->type != VICINAL_FLOAT64 || view->place != VICINAL_HOST || view->layers != 1 ||
        (view->flags & VICINAL_SWAPPED) || (uintptr_t)view->data % sizeof(double) ||
        (view->cols > 1 && view->col_stride != size) ||
        (view->rows > 1 && view->row_stride / size != view->cols)) {
        return VC_FAIL(call->context, VICINAL_ERROR_TYPE,
                       "the parameter '%.80s' must be a dense array of float64 on the host, with "
                       "one or two axes",
                       array->name);
    }
    array->values = view->rows ? view->data : NULL;
    array->rows = view->rows == 1 && view->row_stride == 0 ? 0 : view->rows;
    array->cols = view->cols;
    return VICINAL_OK;
}

static vicinal_status take_rows(vc_call *call, const vicinal_option *given,
                                vicinal_rule_array *array) {
    const vicinal_option value = {"param", given->text, .items = given->items,
                                  .item_count = given->item_count};
    vc_list rows = {&value, 1};
    double *values = NULL;
    VC_TRY(value.text ? vc_take_list(call, &value, ";", &rows) : VICINAL_OK);
    array->rows = rows.count > 1 ? (int64_t)rows.count : 0;
    for (size_t i = 0; i < rows.count; i++) {
        vicinal_option line = rows.items[i];
        vc_list row;
        line.name = value.name;
        VC_TRY(vc_take_list(call, &line, ",", &row));
        if (i > 0 && (int64_t)row.count != array->cols) {
            return VC_BAD_ARGUMENT(call->context,
                                   "the rows of the parameter '%.80s' must have one length",
                                   array->name);
        }
        if (!values && !(values = vc_call_allocate(call, rows.count * row.count, sizeof *values))) {
            return VICINAL_ERROR_MEMORY;
        }
        array->values = values;
        array->cols = (int64_t)row.count;
        for (size_t j = 0; j < row.count; j++) {
            VC_TRY(take_number(call, array->name, &row.items[j], &values[i * row.count + j]));
        }
    }
    return VICINAL_OK;
}

vicinal_status vc_rule_take_params(vc_call *call, vicinal_apply_options *options) {
    vc_list list;
    VC_TRY(vc_take_named(call, "param", "NAME=NUMBER", &list));
    vicinal_rule_param *params = vc_call_allocate(call, list.count, sizeof *params);
    vicinal_rule_array *arrays = vc_call_allocate(call, list.count, sizeof *arrays);
    if (!params || !arrays) {
        return VICINAL_ERROR_MEMORY;
    }
    options->params = params;
    options->arrays = arrays;
    options->param_count = options->array_count = 0;
    for (const vicinal_option *item = list.items; item && item < list.items + list.count; item++) {
        if (item->array || item->items || (item->text && strpbrk(item->text, ",;"))) {
            vicinal_rule_array *array = &arrays[options->array_count++];
            array->name = item->name;
            VC_TRY(item->array ? take_view(call, item->array, array)
                               : take_rows(call, item, array));
        } else {
            vicinal_rule_param *param = &params[options->param_count++];
            param->name = item->name;
            VC_TRY(take_number(call, item->name, item, &param->value));
        }
    }
    return VICINAL_OK;
}
