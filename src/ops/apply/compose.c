/* Composes the source that is compiled at run time: a head of macros for the call, the frame from
 * embedded/, and a tail that holds the rule. */
#include "ops/apply/program.h"

/* cmake/embed.cmake makes these of the headers and of the files in embedded/. */
extern const char vc_text_context[], vc_text_view[], vc_text_values[], vc_text_portable[],
    vc_text_cell[], vc_text_random[], vc_text_call[], vc_text_settle[], vc_text_convert[],
    vc_text_rows_scan[], vc_text_reads[], vc_text_language[], vc_text_host_prelude[],
    vc_text_host_faults[], vc_text_cell_window[], vc_text_cell_entry[], vc_text_rows_window[],
    vc_text_rows_entry[], vc_text_gpu_prelude[], vc_text_gpu_common[], vc_text_probe[],
    vc_text_direct[], vc_text_tile_load[], vc_text_tiles[];

static const char *const shared[] = {vc_text_context,  vc_text_view,   vc_text_values,
                                     vc_text_portable, vc_text_cell,   vc_text_random,
                                     vc_text_call,     vc_text_settle, vc_text_convert};

static const char *const frames[][5] = {
    [VC_FRAME_CELL] = {vc_text_host_faults, vc_text_cell_window, vc_text_reads, vc_text_cell_entry},
    [VC_FRAME_ROWS] = {vc_text_host_faults, vc_text_rows_window, vc_text_reads, vc_text_rows_scan,
                       vc_text_rows_entry},
    [VC_FRAME_PROBE] = {vc_text_gpu_common, vc_text_reads, vc_text_probe},
    [VC_FRAME_DIRECT] = {vc_text_gpu_common, vc_text_reads, vc_text_direct},
    [VC_FRAME_TILES] = {vc_text_gpu_common, vc_text_reads, vc_text_tile_load, vc_text_tiles}};

void vc_compose_frame(vc_frame frame, vc_builder *code) {
    vc_append(code, frame < VC_FRAME_PROBE ? vc_text_host_prelude : vc_text_gpu_prelude);
    for (int i = 0; i < VC_COUNT(shared); i++) {
        vc_append(code, shared[i]);
    }
    for (int i = 0; i < VC_COUNT(frames[frame]) && frames[frame][i]; i++) {
        vc_append(code, frames[frame][i]);
    }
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
    const vicinal_type type = grid->targets[0].type;
    const uint32_t watched = vc_rule_watched(grid);
    vc_append_format(head,
                     "#define VC_WATCHED %u\n#define VC_HAS_NODATA %u\n#define vc_flag uint%d_t\n",
                     watched, plan->has_nodata, 8 * vc_type_size(type));
    append_switch(head, "VC_RESULT_IS_BOOL", type == VICINAL_BOOL);
    append_switch(head, "VC_REFUSES_MISSING", watched && policy->refuses_missing);
    append_switch(head, "VC_PADS_WITH_NODATA", watched && pads_with_nodata(grid));
    append_switch(head, "VC_IS_FRAGILE", plan->text->is_fragile);
    append_switch(head, "VC_IS_FLOAT_FORMULA",
                  vc_type_is_float(type) && !plan->text->has_loops && !plan->text->has_branches);
    append_switch(head, "VC_GOES_ON", watched && policy->goes_on);
    append_switch(head, "VC_IS_RAW", policy->is_raw);
    append_switch(head, "VC_EXACT", policy->is_exact);
    append_switch(head, "VC_HAS_RESULT_NODATA", policy->has_result_nodata);
    append_switch(head, "VC_ENDS_IN_NAN", policy->ends_in_nan);
    append_switch(head, "VC_CAN_MARK", policy->can_mark);
    append_switch(head, "VC_GIVES_MASK", policy->gives_mask);
    append_switch(head, "VC_SAYS_NODATA", plan->text->says_nodata);
}

void vc_compose_head(const vc_recipe *recipe, vc_builder *head) {
    const vc_grid *grid = recipe->grid;
    const vc_rule_plan *plan = grid->plan;
    const vicinal_type type = grid->targets[0].type;
    const bool is_integer = type != VICINAL_BOOL && !vc_type_is_float(type);
    const unsigned long long high = is_integer ? vc_type_max(type) : 0;
    vc_append(head, recipe->defines);
    append_policy(grid, head);
    vc_append_format(head,
                     "#define vc_result %s\n#define vc_state %s\n#define VC_RESULT_IS_INTEGER %d\n"
                     "#define VC_HIGH %lluULL\n#define VC_LOW (-%lluLL - %d)\n"
                     "#define VC_RADIUS_ROWS %d\n#define VC_RADIUS_COLS %d\n#define VC_SOURCES(X)",
                     c_type(type), stored_type(grid, 0), is_integer, high,
                     vc_type_is_signed(type) ? high : 0, vc_type_is_signed(type),
                     (int)plan->radius_rows, (int)plan->radius_cols);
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

void vc_compose_tail(const vc_recipe *recipe, vc_builder *tail) {
    const vc_rule_plan *plan = recipe->grid->plan;
    vc_append(tail, "VC_RULE {\nVC_RULE_LOCALS\n");
    for (int n = plan->names[0] ? 0 : 1; n < plan->inputs; n++) {
        append_named(tail, "#undef ", plan->names[n]);
        append_named(tail, "\n#define ", plan->names[n]);
        vc_append_format(
            tail, "(dy, dx) VC_AT(%d, dy, dx)\n#define %s_valid(dy, dx) VC_VALID(%d, dy, dx)\n", n,
            plan->names[n], n);
    }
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
    vc_append(tail, "\n\n}}\nVC_RULE_END\n}\n");
}
