#include "files/job/facts.h"

#include "files/gdal.h"

static void set_box(io_part *part, const vc_box *box) {
    memcpy(part->shape, (const int64_t[]){box->layers, box->rows, box->cols}, sizeof part->shape);
    memcpy(part->origins, (const int64_t[]){box->layer, box->row, box->col}, sizeof part->origins);
    part->grid.shape = part->shape;
}

vicinal_grid *io_plain_part(io_part *part, const void *cells, vicinal_type type,
                            const vc_box *box) {
    vicinal_grid_init(&part->grid, sizeof part->grid, cells, type, 3, part->shape);
    set_box(part, box);
    return &part->grid;
}

/* A table of grays only says how to show amounts. */
static bool has_colors(const io_palette *palette) {
    bool found = false;
    for (int i = 0; i < palette->count; i++) {
        const uint8_t *color = palette->colors[i];
        found |= color[0] != color[1] || color[1] != color[2];
    }
    return found;
}

void io_describe_reader(io_part *part, const io_reader *reader, const vc_box *all) {
    const io_layout *layout = &reader->layout;
    const io_place *place = &layout->place;
    vicinal_grid *grid = io_plain_part(part, NULL, layout->type, all);
    memcpy(part->wholes, part->shape, sizeof part->wholes);
    grid->flags = reader->is_swapped ? VICINAL_SWAPPED : 0;
    grid->mask = reader->has_mask ? part : NULL; /* any address says that there is one */
    grid->nodata = layout->nodata;
    grid->holds_classes = has_colors(&layout->palette);
    grid->label = reader->path;
    grid->transform = place->has_transform ? place->transform : NULL;
    grid->system = !place->has_transform  ? VICINAL_SYSTEM_NONE
                   : place->is_geographic ? VICINAL_SYSTEM_GEOGRAPHIC
                   : place->unit > 0      ? VICINAL_SYSTEM_UNREAD
                                          : VICINAL_SYSTEM_NONE;
    grid->unit = place->unit;
    grid->semi_major_axis = place->semi_major_axis;
    grid->flattening = place->flattening;
    part->units[0] = NULL;
    part->units[1] = place->y_units;
    part->units[2] = place->x_units;
    grid->units = part->units;
}

vicinal_grid *io_cut_part(io_part *part, const io_part *whole, const vc_box *box, void *cells,
                          void *mask) {
    part->grid = whole->grid;
    set_box(part, box);
    part->grid.origins = part->origins;
    part->grid.wholes = whole->wholes;
    part->grid.data = cells;
    part->grid.mask = mask;
    return &part->grid;
}

bool io_plan(io_job *job, const vicinal_request *request, io_part *first, const io_reader *reader,
             vicinal_plan *plan) {
    const vicinal_plan *found = NULL;
    vicinal_status status = vicinal_describe(job->context, request, &found);
    if (status == VICINAL_OK && found->need == VICINAL_NEEDS_SYSTEM) {
        first->grid.system = VICINAL_SYSTEM_PROJECTED;
        first->grid.worst_scale = io_gdal()->measure_scale(&reader->layout.place, &first->grid);
        status = vicinal_describe(job->context, request, &found);
    }
    if (status == VICINAL_OK) {
        *plan = *found;
    }
    return io_check(job, status);
}

bool io_call_aside(io_job *job, const char *operation, vicinal_grid *input, vicinal_data output,
                   const vicinal_option *options, size_t count) {
    const vicinal_request request = {.size = sizeof request,
                                     .operation = operation,
                                     .inputs = &(vicinal_data){.grid = input},
                                     .input_count = input != NULL,
                                     .options = options,
                                     .option_count = count,
                                     .outputs = &output,
                                     .output_count = 1};
    return io_check(job, vicinal_call(job->context, &request));
}
