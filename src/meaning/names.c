#include "meaning/names.h"

#include "base/spelling.h"

#define HEIGHT_NAMES "z depth height altitude level lev plev layer slice plane"
#define BATCH_NAMES "band bands channel channels variable member month year season frame"

/* An axis's standard name is trusted first, then its units, and then its name. */
enum { STANDARD_NAME, UNITS, NAME, KINDS };

static const char *const spatial_words[][KINDS] = {
    [VICINAL_ROLE_X] = {"x longitude grid_longitude projection_x_coordinate", VC_EAST,
                        "x lon long longitude rlon easting west_east col cols column columns"},
    [VICINAL_ROLE_Y] = {"y latitude grid_latitude projection_y_coordinate", VC_NORTH,
                        "y lat latitude rlat northing south_north row rows"}};

/* The last axis without a role whose text is one of the words. */
static int find_axis(const vicinal_grid *grid, const char *const *texts, const char *words) {
    int axis = texts ? (int)grid->axis_count - 1 : VC_NO_AXIS;
    while (axis >= 0 && (grid->roles[axis] || !vc_is_among(texts[axis], words))) {
        axis--;
    }
    return axis;
}

static bool begin_roles(vicinal_grid *grid, vicinal_role *room) {
    if (grid->roles || !grid->names) {
        return false;
    }
    grid->roles = memset(room, 0, (size_t)grid->axis_count * sizeof *room);
    return true;
}

bool vc_is_time(const vicinal_grid *grid, int axis) {
    return (grid->names && vc_is_among(grid->names[axis], "t time")) ||
           (grid->standard_names && vc_is_among(grid->standard_names[axis], "t time"));
}

static bool is_batch(const vicinal_grid *grid, int axis) {
    return !grid->roles[axis] &&
           (vc_is_among(grid->names[axis], BATCH_NAMES) || vc_is_time(grid, axis));
}

static bool names_height(const vicinal_grid *grid, int axis) {
    return (grid->names && vc_is_among(grid->names[axis], HEIGHT_NAMES)) ||
           (grid->standard_names && vc_is_among(grid->standard_names[axis], HEIGHT_NAMES));
}

/* Beside y, x and one height, every other axis is a batch, wherever it stands. */
static void batch_all_but_height(const vicinal_grid *grid, vicinal_role *roles) {
    int heights = 0;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        heights += !roles[axis] && names_height(grid, axis);
    }
    for (int axis = 0; heights == 1 && axis < grid->axis_count; axis++) {
        roles[axis] = roles[axis] || names_height(grid, axis) ? roles[axis] : VICINAL_ROLE_BATCH;
    }
}

void vc_find_spatial_roles(vicinal_grid *grid, vicinal_role room[VICINAL_MAX_AXES]) {
    const char *const *const texts[KINDS] = {grid->standard_names, grid->units, grid->names};
    bool is_found[VICINAL_ROLE_Y + 1] = {false};
    if (!begin_roles(grid, room)) {
        return;
    }
    for (int kind = 0; kind < KINDS; kind++) {
        for (vicinal_role role = VICINAL_ROLE_X; role <= VICINAL_ROLE_Y; role++) {
            const int axis = find_axis(grid, texts[kind], spatial_words[role][kind]);
            if (!is_found[role] && axis != VC_NO_AXIS) {
                room[axis] = role;
                is_found[role] = true;
            }
        }
    }
    /* A series or a table with no spatial axis goes by position, as a plain array does. */
    int others = 0;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        others += !is_batch(grid, axis);
    }
    const bool is_spatial = is_found[VICINAL_ROLE_X] || is_found[VICINAL_ROLE_Y] || others >= 2;
    for (int axis = 0; is_spatial && axis < grid->axis_count; axis++) {
        room[axis] = is_batch(grid, axis) ? VICINAL_ROLE_BATCH : room[axis];
    }
    if (is_found[VICINAL_ROLE_X] && is_found[VICINAL_ROLE_Y]) {
        batch_all_but_height(grid, room);
    }
}

int32_t vicinal_find_layer_axis(const vicinal_grid *grid) {
    vicinal_role roles[VICINAL_MAX_AXES];
    vicinal_grid volume = *grid;
    vc_find_spatial_roles(&volume, roles);
    return vc_spatial_axis(&volume, VICINAL_ROLE_Z);
}

static bool may_be_height(const vicinal_grid *grid, int axis) {
    const char *name = grid->names ? grid->names[axis] : NULL;
    return !name || !*name || strncmp(name, "dim_", 4) == 0 ||
           strncmp(name, "phony_dim_", 10) == 0 || names_height(grid, axis);
}

int vc_is_volume(const vicinal_grid *grid) {
    const int x = vc_spatial_axis(grid, VICINAL_ROLE_X);
    const int y = vc_spatial_axis(grid, VICINAL_ROLE_Y);
    int heights = 0;
    for (int axis = 0; axis < grid->axis_count; axis++) {
        heights += axis != x && axis != y && !(grid->roles && grid->roles[axis]) &&
                   may_be_height(grid, axis);
    }
    const int z = vc_spatial_axis(grid, VICINAL_ROLE_Z);
    return vc_axis_with_role(grid, VICINAL_ROLE_Z) != VC_NO_AXIS ? 1
           : heights == 0                                        ? 0
           : heights == 1 && may_be_height(grid, z)              ? 1
                                                                 : -1;
}

bool vc_may_hold_colors(const vicinal_grid *grid) {
    const int last = (int)grid->axis_count - 1;
    const bool is_placed =
        vc_axis_with_role(grid, VICINAL_ROLE_X) != VC_NO_AXIS || (grid->roles && grid->roles[last]);
    return last >= 2 && !is_placed && vc_whole(grid, last) >= 1 && vc_whole(grid, last) <= 4;
}

vicinal_status vc_set_channel_axis(vicinal_context *context, vicinal_grid *grid,
                                   vicinal_role room[VICINAL_MAX_AXES], int64_t axis) {
    const int64_t count = grid->axis_count;
    if (count < 3 || axis < -count || axis >= count) {
        return VC_BAD_ARGUMENT(context,
                               "--channel-axis is %lld, but %s has %lld axes: an image in color "
                               "has rows, columns and channels",
                               (long long)axis, vc_label(grid), (long long)count);
    }
    for (int i = 0; i < count; i++) {
        room[i] = grid->roles ? grid->roles[i] : VICINAL_ROLE_UNSAID;
    }
    room[axis < 0 ? axis + count : axis] = VICINAL_ROLE_BATCH;
    grid->roles = room;
    return VICINAL_OK;
}

/* A time axis that is shorter than another counts frames. */
void vc_find_sample_role(vicinal_grid *grid, vicinal_role room[VICINAL_MAX_AXES]) {
    if (!begin_roles(grid, room)) {
        return;
    }
    const int named = find_axis(grid, grid->names, "sample samples fast_time depth");
    int time = find_axis(grid, grid->names, "time");
    for (int axis = 0; time != VC_NO_AXIS && axis < grid->axis_count; axis++) {
        time = vc_whole(grid, axis) > vc_whole(grid, time) ? VC_NO_AXIS : time;
    }
    if (named != VC_NO_AXIS || time != VC_NO_AXIS) {
        room[named != VC_NO_AXIS ? named : time] = VICINAL_ROLE_SAMPLE;
    }
}
