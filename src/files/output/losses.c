#include "files/output/losses.h"

#include "files/raster/vtk.h"

/* Programs write a screen's resolution, or none, into a picture that has no size of its own. */
static bool has_true_size(const io_look *look) {
    const double in_inch = look->density[0] * (look->unit == 3 ? 2.54 : 1);
    const bool is_default =
        look->unit < 2 || in_inch <= 1 || fabs(in_inch - 72) < 0.5 || fabs(in_inch - 96) < 0.5;
    return look->density[0] != look->density[1] || !is_default;
}

/* A spacing of 1 without a unit is what a file states when it has none. */
static bool has_spacing(const io_layout *layout) {
    const double *sides = io_cell_sides(layout);
    bool found = false;
    for (int i = 0; i < vc_min(layout->axes, 3); i++) {
        found |= sides[i] != 0 && (sides[i] != 1 || sides == layout->look.sides);
    }
    return found && !layout->place.has_transform;
}

void io_note_losses(const io_writer *writer, io_note *note) {
    const io_layout *layout = &writer->layout;
    const io_reader *input = writer->options.inputs[0];
    const io_axes *named = layout->framing.named;
    const bool has_colors =
        input && layout->palette.count &&
        memcmp(&layout->palette, &input->layout.palette, sizeof(io_palette)) == 0;
    const bool is_tiff = io_has_extension(writer->shown, "tif tiff");
    const bool is_described = is_tiff && layout->look.stack;
    const int page_axes = io_count_long_axes(layout) - (layout->has_pages && layout->channels > 1);
    const bool loses_axes =
        io_path_is(writer->shown, IO_OF_ARRAYS)
            ? strchr(layout->look.page_axes, 'Z') && io_count_long_axes(layout) > 1
            : !is_described && !named && page_axes > 1;
    const bool minds_sides = layout->look.sides[0] != 0 &&
                             (writer->options.result_count || writer->keeps & IO_KEEPS_SPACING);
    const struct {
        bool applies;
        unsigned kind;
        const char *what, *detail;
    } losses[] = {
        {layout->place.has_transform, IO_KEEPS_PLACE, "georeferencing", ""},
        {loses_axes || (input && input->layout.look.stack && !layout->look.stack &&
                        layout->bands > 1 && io_path_is(writer->shown, IO_OF_PAGES)),
         IO_KEEPS_PAGE_AXES, "axes of the stack", ""},
        {input && has_spacing(&input->layout) && has_spacing(layout) && !is_described &&
             writer->options.result_count,
         IO_KEEPS_SPACING, "spacing", ""},
        {(layout->look.profile || layout->look.png_profile) && layout->is_picture, IO_KEEPS_PROFILE,
         "color profile", ""},
        {has_colors, IO_KEEPS_COLORS, "color table", ""},
        {input && input->names_classes && layout->likeness == VICINAL_KEEPS_VALUES,
         IO_KEEPS_CLASS_NAMES, "class names", ""},
        {has_true_size(&layout->look) && !minds_sides, IO_KEEPS_RESOLUTION, "resolution", ""},
        {named && named->unplaced, IO_KEEPS_AXES, "coordinate ", named ? named->unplaced : ""},
        {layout->vtk && layout->vtk->field_count, IO_KEEPS_FIELDS, "other fields", ""}};
    char list[sizeof note->text] = "";
    unsigned lost = 0;
    for (int i = 0; i < VC_COUNT(losses); i++) {
        if (losses[i].applies && !(writer->keeps & losses[i].kind)) {
            snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s%.30s",
                     *list ? " and " : "", losses[i].what, losses[i].detail);
            lost |= losses[i].kind;
        }
    }
    if (*list && !writer->options.holds_shapes && !writer->options.is_animation) {
        const bool is_of_axes =
            named && named->variable && (lost & (IO_KEEPS_AXES | IO_KEEPS_CLASS_NAMES));
        const char *better = is_of_axes || (loses_axes && is_tiff)               ? "nc"
                             : lost & IO_KEEPS_SPACING && !layout->look.stack    ? "mha"
                             : lost & IO_KEEPS_FIELDS                            ? "vti"
                             : lost == IO_KEEPS_PROFILE && !layout->look.profile ? "png"
                                                                                 : "tif";
        io_set_note(note, true,
                    io_has_extension(writer->shown, better)
                        ? "%.100s cannot hold the input's %s"
                        : "%.100s cannot hold the input's %s, as .%s would",
                    writer->shown, list, better);
    }
}
