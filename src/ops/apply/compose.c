/* Composes the source that is compiled at run time: a head of macros for the call, the frame from
 * embedded/, and a tail that holds the rule. */
#include "ops/apply/program.h"

/* cmake/embed.cmake makes these of the headers and of the files in embedded/. */
extern const char vc_text_context[], vc_text_view[], vc_text_values[], vc_text_portable[],
    vc_text_cell[], vc_text_random[], vc_text_call[], vc_text_settle[], vc_text_convert[],
    vc_text_rows_scan[], vc_text_reads[], vc_text_language[], vc_text_host_prelude[],
    vc_text_host_faults[], vc_text_cell_window[], vc_text_cell_entry[], vc_text_rows_window[],
    vc_text_rows_entry[], vc_text_gpu_prelude[], vc_text_gpu_common[], vc_text_probe[],
    vc_text_direct[], vc_text_tile_load[], vc_text_tile[], vc_text_rings[], vc_text_tile_step[],
    vc_text_tiles[], vc_text_volume[], vc_text_returns[], vc_text_updates[];

static const char *const shared[] = {vc_text_context,  vc_text_view,  vc_text_values,
                                     vc_text_portable, vc_text_cell,  vc_text_random,
                                     vc_text_call,     vc_text_settle};

/* A frame has a part that supplies the window, and then one that evaluates the rule. */
static const char *const frames[][2][3] = {
    [VC_FRAME_CELL] = {{vc_text_host_faults, vc_text_cell_window}, {vc_text_cell_entry}},
    [VC_FRAME_ROWS] = {{vc_text_host_faults, vc_text_rows_window},
                       {vc_text_rows_scan, vc_text_rows_entry}},
    [VC_FRAME_PROBE] = {{vc_text_gpu_common}, {vc_text_probe}},
    [VC_FRAME_DIRECT] = {{vc_text_gpu_common}, {vc_text_direct}},
    [VC_FRAME_TILES] = {{vc_text_gpu_common, vc_text_tile},
                        {vc_text_tile_load, vc_text_tile_step, vc_text_tiles}},
    [VC_FRAME_VOLUME] = {{vc_text_gpu_common, vc_text_tile},
                         {vc_text_rings, vc_text_tile_step, vc_text_volume}}};

static void append_texts(vc_builder *code, const char *const *texts, int most) {
    for (int i = 0; i < most && texts[i]; i++) {
        vc_append(code, texts[i]);
    }
}

static bool assigns(const vc_rule_plan *plan) { return plan->text->kind == VC_TEXT_ASSIGNS; }

void vc_compose_frame(const vc_recipe *recipe, vc_builder *code) {
    const vc_frame frame = recipe->frame;
    const bool has_updates = assigns(recipe->grid->plan);
    vc_append(code, frame < VC_FRAME_PROBE ? vc_text_host_prelude : vc_text_gpu_prelude);
    append_texts(code, shared, VC_COUNT(shared));
    vc_append(code, has_updates ? "" : vc_text_convert);
    append_texts(code, frames[frame][0], VC_COUNT(frames[frame][0]));
    vc_append(code, vc_text_reads);
    vc_append(code, has_updates ? vc_text_updates : vc_text_returns);
    append_texts(code, frames[frame][1], VC_COUNT(frames[frame][1]));
    vc_append(code, vc_text_language);
}

static const char *c_type(vicinal_type type) {
    static const char *const names[] = {"",         "bool",    "uint8_t",  "int8_t",
                                        "uint16_t", "int16_t", "uint32_t", "int32_t",
                                        "uint64_t", "int64_t", "float",    "double"};
    return names[vc_part_type(type)];
}

/* A bool is loaded as uint8_t, because its byte may hold any value. */
static const char *stored_type(const vc_grid *grid, int n) {
    const vicinal_type type = vc_rule_source_at(grid, n)->type;
    const bool is_mask = n >= ((const vc_rule_plan *)grid->plan)->inputs;
    return c_type(is_mask || type == VICINAL_BOOL ? VICINAL_UINT8 : type);
}

static bool pads_with_nodata(const vc_grid *grid) {
    const vc_rule_plan *plan = grid->plan;
    bool has_zero = false;
    for (int n = 0; n < plan->inputs; n++) {
        has_zero |= (plan->has_nodata >> n & 1) && plan->values.nodata[n] == 0;
    }
    return has_zero && grid->source.y.border == VICINAL_BORDER_CONSTANT;
}

static void append_switch(vc_builder *head, const char *name, bool is_on) {
    vc_append(head, "#define ");
    vc_append(head, name);
    vc_append(head, is_on ? " 1\n" : " 0\n");
}

/* Defines the switches of settle.h and reads.h. Those that cannot matter are left off, so that more
 * calls share a program. */
static void append_policy(const vc_grid *grid, vc_builder *head) {
    const vc_rule_plan *plan = grid->plan;
    const vc_rule_policy *policy = &plan->policy;
    const vc_rule_field *first = plan->fields;
    const vicinal_type type = first->target.type;
    const uint32_t watched = vc_rule_watched(grid);
    bool are_floats = true;
    bool has_nodata = false;
    for (int f = 0; f < plan->field_count; f++) {
        are_floats &= vc_type_is_float(plan->fields[f].target.type);
        has_nodata |= plan->fields[f].has_nodata;
    }
    vc_append_format(head,
                     "#define VC_WATCHED %u\n#define VC_HAS_NODATA %u\n#define vc_flag uint%d_t\n",
                     watched, plan->has_nodata, 8 * vc_type_size(type));
    append_switch(head, "VC_RESULT_IS_BOOL", type == VICINAL_BOOL);
    append_switch(head, "VC_REFUSES_MISSING", watched && policy->refuses_missing);
    append_switch(head, "VC_PADS_WITH_NODATA", watched && pads_with_nodata(grid));
    append_switch(head, "VC_IS_FRAGILE", plan->text->is_fragile);
    append_switch(head, "VC_IS_FLOAT_FORMULA",
                  are_floats && !plan->text->has_loops && !plan->text->has_branches);
    append_switch(head, "VC_GOES_ON", watched && policy->goes_on);
    append_switch(head, "VC_IS_RAW", policy->is_raw);
    append_switch(head, "VC_EXACT", first->is_exact);
    append_switch(head, "VC_HAS_RESULT_NODATA", has_nodata);
    append_switch(head, "VC_ENDS_IN_NAN", first->ends_in_nan);
    append_switch(head, "VC_CAN_MARK", vc_rule_can_mark(plan));
    append_switch(head, "VC_GIVES_MASK", policy->gives_mask);
    append_switch(head, "VC_SAYS_NODATA", plan->text->says_nodata);
}

/* Defines VC_FIELDS, as updates.h describes it. */
static void append_fields(const vc_grid *grid, vc_builder *head) {
    const vc_rule_plan *plan = grid->plan;
    vc_append_format(head, "#define VC_UPDATED %uU\n#define VC_FIELDS(X)", plan->is_updated);
    for (int f = 0; f < plan->field_count; f++) {
        const vc_rule_field *field = &plan->fields[f];
        const vicinal_type type = field->target.type;
        const bool is_float = vc_type_is_float(type);
        const int64_t widest = (int64_t)1 << 53;
        const long long low = is_float ? 0 : vc_max(vc_type_min(type), -widest);
        const long long high = is_float                  ? 0
                               : vc_type_size(type) == 8 ? widest
                                                         : (int64_t)vc_type_max(type);
        vc_append_format(head, " X(%d, %d, %s, %d, %s, %s, %s, %lld, %lld, %d, %d, %d)", f,
                         field->input, c_type(type), field->has_nodata,
                         is_float ? c_type(type) : "double", stored_type(grid, field->input),
                         c_type(vc_rule_source_at(grid, field->input)->type), low, high,
                         field->is_exact, field->ends_in_nan, field->can_mark);
    }
    vc_append(head, "\n");
}

/* An array of one axis is one row. */
static void append_array_shapes(const vc_rule_plan *plan, vc_builder *head) {
    for (int is_cols = 0; is_cols < 2; is_cols++) {
        vc_append(head, is_cols ? "#define VC_ARRAY_COLS(n) (" : "#define VC_ARRAY_ROWS(n) (");
        for (int i = 0; i < plan->array_count; i++) {
            const vicinal_rule_array *array = &plan->arrays[i];
            vc_append_format(head, "(n) == %d ? %d : ", i,
                             (int)(is_cols ? array->cols : vc_max(array->rows, 1)));
        }
        vc_append(head, "0)\n");
    }
}

void vc_compose_head(const vc_recipe *recipe, vc_builder *head) {
    const vc_grid *grid = recipe->grid;
    const vc_rule_plan *plan = grid->plan;
    const vicinal_type type = plan->fields[0].target.type;
    const bool is_integer = type != VICINAL_BOOL && !vc_type_is_float(type);
    const unsigned long long high = is_integer ? vc_type_max(type) : 0;
    vc_append(head, recipe->defines);
    append_policy(grid, head);
    append_fields(grid, head);
    append_array_shapes(plan, head);
    append_switch(head, "VC_VOLUME", plan->is_volume);
    append_switch(head, "VC_UPDATES", assigns(plan));
    append_switch(head, "VC_HAS_HELPERS", plan->text->helpers);
    vc_append_format(head,
                     "#define vc_result %s\n#define VC_RESULT_IS_INTEGER %d\n"
                     "#define VC_HIGH %lluULL\n#define VC_LOW (-%lluLL - %d)\n"
                     "#define VC_RADIUS_LAYERS %d\n"
                     "#define VC_RADIUS_ROWS %d\n#define VC_RADIUS_COLS %d\n#define VC_SOURCES(X)",
                     c_type(type), is_integer, high, vc_type_is_signed(type) ? high : 0,
                     vc_type_is_signed(type), (int)plan->radius_layers, (int)plan->radius_rows,
                     (int)plan->radius_cols);
    for (int n = 0; n <= grid->other_count; n++) {
        vc_append_format(head, " X(%d, %s)", n, stored_type(grid, n));
    }
    vc_append(head, "\n#define VC_INPUTS(X)");
    for (int n = 0; n < plan->inputs; n++) {
        vc_append_format(head, " X(%d, %s, %s, %d)", n, stored_type(grid, n),
                         c_type(vc_rule_source_at(grid, n)->type), plan->masks[n]);
    }
    vc_append(head, "\n");
}

static void append_named(vc_builder *code, const char *before, const char *name) {
    vc_append(code, before);
    vc_append_name(code, name, strlen(name));
}

/* Begins the definition of a macro with a user's name. */
static void redefine(vc_builder *code, const char *name) {
    append_named(code, "#undef ", name);
    append_named(code, "\n#define ", name);
}

/* Defines the macros for the inputs, the fields and the arrays. */
static void append_macros(const vc_rule_plan *plan, vc_builder *tail) {
    const char *offsets = plan->is_volume ? "dz, dy, dx" : "dy, dx";
    const char *dz = plan->is_volume ? "dz" : "0";
    for (int n = plan->names[0] ? 0 : 1; n < plan->inputs; n++) {
        redefine(tail, plan->names[n]);
        vc_append_format(tail, "(%s) VC_AT(%d, %s, dy, dx)\n", offsets, n, dz);
        vc_append_format(tail, "#define %s_valid(%s) VC_VALID(%d, %s, dy, dx)\n", plan->names[n],
                         offsets, n, dz);
    }
    for (int f = 0; assigns(plan) && f < plan->field_count; f++) {
        vc_append_format(tail, "#define next_%s (vc_noted->next_%d)\n",
                         plan->names[plan->fields[f].input], f);
    }
    for (int i = 0; i < plan->array_count; i++) {
        redefine(tail, plan->arrays[i].name);
        vc_append_format(tail,
                         plan->arrays[i].rows ? "(i, j) VC_ELEMENT(%d, i, j)\n"
                                              : "(j) VC_ELEMENT(%d, 0, j)\n",
                         i);
    }
}

void vc_compose_tail(const vc_recipe *recipe, vc_builder *tail) {
    const vc_rule_plan *plan = recipe->grid->plan;
    vc_append(tail, "VC_USER_BEGIN\n");
    if (plan->text->helpers) {
        vc_append(tail, "#line 1 \"helpers\"\n");
        vc_append(tail, plan->text->helpers->body.data);
        vc_append(tail, "\n\n");
    }
    vc_append(tail, "VC_RULE {\nVC_RULE_LOCALS\n");
    vc_append(tail, plan->is_volume ? "const long long layer = vc_near->place.layer;\n" : "");
    append_macros(plan, tail);
    vc_append(tail, "{\n");
    for (int i = 0; i < plan->param_count; i++) {
        const char *name = plan->params[i].name;
        if (name[0] < 'a') { /* capitals may name a macro; min and the like take arguments */
            vc_append_format(tail, "#undef %s\n", name);
        }
        append_named(tail, "const double ", name);
        vc_append_format(tail, " = vc_values->params[%d];\n", i);
    }
    vc_append(tail, "{\n#line 1 \"rule\"\n");
    vc_append(tail, plan->text->body.data);
    vc_append(tail, "\n\n}}\nVC_RULE_END\n}\nVC_USER_END\n");
}
