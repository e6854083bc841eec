#include "files/job/facts.h"

#include "files/gdal.h"

/* A reader has put the axes in their order, so the library is not to go by their names. */
static const vicinal_role by_position[4] = {[3] = VICINAL_ROLE_BATCH};

static void set_box(io_part *part, const vc_box *box) {
    memcpy(part->shape, (const int64_t[]){box->layers, box->rows, box->cols, 1},
           sizeof part->shape);
    memcpy(part->origins, (const int64_t[]){box->layer, box->row, box->col, 0},
           sizeof part->origins);
    part->grid.shape = part->shape;
}

vicinal_grid *io_plain_part(io_part *part, const void *cells, vicinal_type type,
                            const vc_box *box) {
    vicinal_grid_init(&part->grid, sizeof part->grid, cells, type, 3, part->shape);
    set_box(part, box);
    part->grid.roles = by_position;
    return &part->grid;
}

/* A ramp of grays only says how to show amounts. Equal entries pad a table at its end. */
bool io_holds_classes(const io_reader *reader) {
    const io_palette *palette = &reader->layout.palette;
    int count = palette->count;
    while (count > 1 &&
           memcmp(palette->colors[count - 1], palette->colors[palette->count - 1], 3) == 0) {
        count--;
    }
    bool has_colors = false;
    int ways = 0;
    for (int i = 0; i < palette->count; i++) {
        const uint8_t *color = palette->colors[i];
        const int step = i > 0 && i < count ? color[0] - palette->colors[i - 1][0] : 0;
        has_colors |= color[0] != color[1] || color[1] != color[2];
        ways |= (step > 0) | (step < 0) << 1;
    }
    return reader->names_classes || has_colors || ways == 3;
}

/* The stored axis of a part's. That of a batch's layers is the first before the rows that has them
 * all. */
static int stored_axis(const io_part *part, const io_reader *reader, int i) {
    const io_framing *framing = &reader->layout.framing;
    if (i == 0 && reader->depth_axis) {
        return framing->sources[reader->depth_axis - 1];
    }
    for (int axis = 0; i == 0 && axis < framing->axes - 2; axis++) {
        if (framing->sources[axis] >= 0 &&
            framing->named->shape[framing->sources[axis]] == part->wholes[0]) {
            return framing->sources[axis];
        }
    }
    return i == 0 || framing->axes + i < 3 ? -1 : framing->sources[framing->axes + i - 3];
}

/* The library gets the same facts of an array's axes as it would from xarray. */
static void describe_axes(io_part *part, const io_reader *reader) {
    const io_axes *named = reader->layout.framing.named;
    for (int i = 0; i < 3; i++) {
        const int axis = stored_axis(part, reader, i);
        if (axis >= 0 && named->shape[axis] == part->wholes[i]) {
            part->names[i] = named->names[axis];
            part->standard_names[i] = named->standard_names[axis];
            part->units[i] = named->units[axis];
            part->centers[i] = named->centers[axis];
        }
    }
    part->grid.names = part->names;
    part->grid.standard_names = part->standard_names;
    part->grid.units = part->units;
    part->grid.centers = part->centers;
    part->grid.transform = named->transform;
}

void io_describe_reader(io_part *part, const io_reader *reader, const vc_box *all) {
    const io_layout *layout = &reader->layout;
    const io_place *place = &layout->place;
    *part = (io_part){0};
    vicinal_grid *grid = io_plain_part(part, NULL, layout->type, all);
    memcpy(part->wholes, part->shape, sizeof part->wholes);
    grid->flags = reader->is_swapped ? VICINAL_SWAPPED : 0;
    grid->mask = reader->has_mask ? part : NULL; /* any address says that there is one */
    grid->nodata = layout->nodata;
    grid->holds_classes = io_holds_classes(reader);
    grid->label = reader->path;
    grid->transform = place->has_transform ? place->transform : NULL;
    const bool is_named = layout->framing.named && reader->is_arranged;
    grid->system = !(place->has_transform || is_named) || !(place->unit > 0) ? VICINAL_SYSTEM_NONE
                   : place->is_geographic ? VICINAL_SYSTEM_GEOGRAPHIC
                                          : VICINAL_SYSTEM_UNREAD;
    grid->unit = place->unit;
    grid->semi_major_axis = place->semi_major_axis;
    grid->flattening = place->flattening;
    if (is_named) {
        describe_axes(part, reader);
    }
}

void io_describe_volumes(io_part *part, int64_t count) {
    part->grid.axis_count = count > 1 ? 4 : 3;
    part->shape[3] = part->wholes[3] = count;
}

void io_place_in_volume(io_part *part, const io_part *like) {
    part->grid.axis_count = like->grid.axis_count;
    part->origins[3] = like->origins[3];
}

vicinal_grid *io_cut_part(io_part *part, const io_part *whole, const vc_box *box, void *cells,
                          void *mask) {
    part->grid = whole->grid;
    set_box(part, box);
    io_place_in_volume(part, whole);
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
        double *latitudes = io_keep(job, (size_t)first->wholes[1] * sizeof *latitudes);
        if (!latitudes) {
            return false;
        }
        io_gdal()->measure_projection(&reader->layout.place, &first->grid, latitudes);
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
