#include "files/ops/signal/probe.h"

#include "files/job/facts.h"

#define SOUND_SPEED 1540.0 /* m/s, in soft tissue */
#define LEAST_HERTZ 1000   /* a lower --fs is in some other unit */

const vicinal_option_info io_probe_options[] = {
    {IO_OPTION(SWITCH, "scan_convert", NULL,
               "draw true proportions, by the file's spacings and the flags below")},
    {IO_OPTION(REAL, "line_spacing", "MM", "the distance between a linear probe's lines")},
    {IO_OPTION(REAL, "angle", "DEGREES", "or else a sector's, from its first line to its last")},
    {IO_OPTION(REAL, "radius", "MM", "from the sector's apex to the first sample (default 0)")},
    {IO_OPTION(REAL, "sample_spacing", "MM",
               "the depth from sample to sample (default: by the file, or --fs)")},
    {IO_OPTION(REAL, "sound_speed", "M/S", "which turns --fs into depth (default 1540)")},
    {IO_OPTION(REAL, "pixel", "MM",
               "a pixel's side (default: the finer spacing, within 1024 pixels)")},
    {IO_OPTION(REAL, "fill", "V",
               "the value outside the scan (default: NaN for floats, 0 for levels)")},
    {0}};

bool io_scans(const io_job *job) {
    bool is_given = false;
    for (const vicinal_option_info *row = io_probe_options; row->name; row++) {
        is_given = is_given || io_option(job, row->name);
    }
    return is_given;
}

/* The option as it was given, or else with this value unless that is 0. */
static vicinal_option given_or(const io_job *job, const char *name, double value) {
    const char *text = io_option(job, name);
    return text || value == 0 ? (vicinal_option){name, .text = text}
                              : (vicinal_option){name, .number = vicinal_real(value)};
}

/* A MetaImage that knows no spacings says 1 for all. A picture holds levels, even of floats. */
static bool take_probe(io_job *job, const io_lines *lines, bool is_picture, io_probe *probe) {
    const io_layout *layout = &lines->layout;
    const bool runs_down = lines->axis == layout->axes - 2;
    const bool is_known = layout->spacing[0] != 1 || layout->spacing[1] != 1;
    const double across = is_known && !io_option(job, "angle") ? layout->spacing[!runs_down] : 0;
    double along = is_known && !io_option(job, "sound_speed") ? layout->spacing[runs_down] : 0;
    double speed = SOUND_SPEED;
    if (!io_take_real(job, "sound_speed", &speed)) {
        return false;
    }
    if (io_option(job, "sound_speed") && io_option(job, "sample_spacing")) {
        return IO_MISUSE(&job->error, "give either --sample-spacing or --sound-speed, not both");
    }
    if (along == 0 && layout->fs >= LEAST_HERTZ) {
        along = 1000 * speed / (2 * layout->fs);
    }
    const char *fill = io_option(job, "fill");
    *probe = (io_probe){{given_or(job, "sample_spacing", along),
                         given_or(job, "line_spacing", across),
                         given_or(job, "angle", 0),
                         given_or(job, "radius", 0),
                         given_or(job, "pixel", 0),
                         {"fill", .text = fill || !is_picture ? fill : "0"},
                         {"axis", .number = vicinal_integer(runs_down ? -2 : -1)}}};
    return (along != 0 || io_option(job, "sample_spacing") ||
            IO_MISUSE(&job->error, "true proportions need --sample-spacing, or --fs in Hz")) &&
           (across != 0 || io_option(job, "line_spacing") || io_option(job, "angle") ||
            IO_MISUSE(&job->error, "true proportions need --line-spacing or --angle"));
}

static vicinal_grid *band_of(io_part *part, const io_layout *layout, const void *cells) {
    return io_plain_part(part, cells, layout->type,
                         &(vc_box){0, 0, 0, 1, layout->rows, layout->cols});
}

/* A GeoTIFF's y runs up, and counts from the first pixel's corner. */
static void place_picture(io_layout *layout) {
    const double pixel = layout->spacing[0];
    layout->place = (io_place){.has_transform = true,
                               .transform = {layout->origin[0] - pixel / 2, pixel, 0,
                                             pixel / 2 - layout->origin[1], 0, -pixel}};
}

bool io_plan_scan(io_job *job, const io_lines *lines, io_probe *probe, io_layout *pictures) {
    const int axes = lines->layout.axes;
    const bool is_tiff = io_has_extension(job->output, "tif tiff");
    const bool is_picture = !is_tiff && io_path_is(job->output, IO_OF_LEVELS);
    if (axes < 2 || lines->axis < axes - 2) {
        return IO_MISUSE(
            &job->error,
            "true proportions need lines and samples in the last two axes, or --frame");
    }
    io_part part;
    const vicinal_request request = {sizeof request,
                                     "scan_convert",
                                     &(vicinal_data){.grid = band_of(&part, &lines->layout, NULL)},
                                     1,
                                     probe->options,
                                     .option_count = VC_COUNT(probe->options)};
    const vicinal_plan *plan = NULL;
    if (!take_probe(job, lines, is_picture, probe) ||
        !io_check(job, vicinal_describe(job->context, &request, &plan))) {
        return false;
    }
    io_lines drawn = *lines;
    io_resize_axis(&drawn, axes - 2, plan->shape[1], 1);
    io_resize_axis(&drawn, axes - 1, plan->shape[2], 1);
    *pictures = drawn.layout;
    pictures->framing = (io_framing){0};
    pictures->vtk = NULL;
    pictures->spacing[0] = pictures->spacing[1] = plan->pixel;
    pictures->origin[0] = plan->origin[1];
    pictures->origin[1] = plan->origin[0];
    if (is_tiff) {
        place_picture(pictures);
    }
    if (!is_picture && !io_option(job, "fill")) {
        pictures->nodata = plan->results->nodata;
    }
    return true;
}

bool io_scan(io_job *job, const io_probe *probe, const io_layout *lines, const void *cells,
             const io_layout *pictures, void *picture) {
    io_part parts[2];
    return io_call_aside(job, "scan_convert", band_of(&parts[0], lines, cells),
                         (vicinal_data){.grid = band_of(&parts[1], pictures, picture)},
                         probe->options, VC_COUNT(probe->options));
}

void io_summarize_scan(io_job *job, const io_layout *pictures) {
    const double *origin = pictures->origin;
    io_add_members(job, ", \"pixel\": %.17g, \"origin\": {\"depth\": %.17g, \"lateral\": %.17g}",
                   pictures->spacing[0], origin[1], origin[0]);
    io_add_words(job, "; a pixel is %.6g mm, with the origin at depth %.6g, lateral %.6g",
                 pictures->spacing[0], origin[1], origin[0]);
}
