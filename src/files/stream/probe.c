/* Scan conversion by the flags, and by what the file tells. Lengths are in mm. */
#include "files/stream/probe.h"

#include <stdio.h>

#define SOUND_SPEED 1540.0 /* m/s, in soft tissue */
#define LEAST_HERTZ 1000   /* a lower --fs is in some other unit */

const cli_flag cli_probe_flags[] = {
    {"scan-convert", NULL, "draw true proportions, by the file's spacings and the flags below"},
    {"line-spacing", "MM", "the distance between a linear probe's lines"},
    {"angle", "DEGREES", "or else a sector's, from its first line to its last"},
    {"radius", "MM", "from the sector's apex to the first sample (default 0)"},
    {"sample-spacing", "MM", "the depth from sample to sample (default: by the file, or --fs)"},
    {"sound-speed", "M/S", "which turns --fs into depth (default 1540)"},
    {"pixel", "MM", "a pixel's side (default: the finer spacing, within 1024 pixels)"},
    {"fill", "V", "the value outside the scan (default: NaN for floats, 0 for levels)"},
    {NULL, NULL, NULL}};

bool cli_scans(const cli_run *run) {
    bool is_given = false;
    for (const cli_flag *flag = cli_probe_flags; flag->name; flag++) {
        is_given = is_given || cli_value(run, flag->name);
    }
    return is_given;
}

/* A MetaImage that knows no spacings says 1 for all. */
static bool take_probe(cli_run *run, const cli_lines *lines, vicinal_probe *probe) {
    const io_layout *layout = &lines->layout;
    const bool runs_down = lines->axis == layout->axes - 2;
    const bool is_known = layout->spacing[0] != 1 || layout->spacing[1] != 1;
    double speed = SOUND_SPEED;
    vicinal_probe_defaults(probe, sizeof *probe);
    probe->axis = runs_down ? VICINAL_ALONG_ROWS : VICINAL_ALONG_COLS;
    probe->sample_spacing =
        is_known && !cli_value(run, "sound-speed") ? layout->spacing[runs_down] : 0;
    probe->line_spacing = is_known && !cli_value(run, "angle") ? layout->spacing[!runs_down] : 0;
    if (!cli_real(run, "sound-speed", &speed)) {
        return false;
    }
    if (cli_value(run, "sound-speed") && cli_value(run, "sample-spacing")) {
        return IO_MISUSE(&run->error, "give either --sample-spacing or --sound-speed, not both");
    }
    if (probe->sample_spacing == 0 && layout->fs >= LEAST_HERTZ) {
        probe->sample_spacing = 1000 * speed / (2 * layout->fs);
    }
    return cli_real(run, "sample-spacing", &probe->sample_spacing) &&
           cli_real(run, "line-spacing", &probe->line_spacing) &&
           cli_real(run, "angle", &probe->angle) && cli_real(run, "radius", &probe->radius) &&
           cli_real(run, "pixel", &probe->pixel) && cli_real(run, "fill", &probe->fill) &&
           (probe->sample_spacing != 0 ||
            IO_MISUSE(&run->error, "true proportions need --sample-spacing, or --fs in Hz")) &&
           (probe->line_spacing != 0 || probe->angle != 0 ||
            IO_MISUSE(&run->error, "true proportions need --line-spacing or --angle"));
}

static bool names_tiff(const cli_run *run) {
    return io_has_extension(run->operands[1], "tif tiff");
}

/* A GeoTIFF's y runs up, and counts from the first pixel's corner. */
static void place_picture(io_layout *layout) {
    const double pixel = layout->spacing[0];
    layout->place = (io_place){.has_transform = true,
                               .transform = {layout->origin[0] - pixel / 2, pixel, 0,
                                             pixel / 2 - layout->origin[1], 0, -pixel}};
}

bool cli_plan_scan(cli_run *run, const cli_lines *lines, vicinal_probe *probe,
                   cli_lines *pictures) {
    const io_layout *layout = &lines->layout;
    int64_t rows = 0;
    int64_t cols = 0;
    if (layout->axes < 2 || lines->axis < layout->axes - 2) {
        return IO_MISUSE(
            &run->error,
            "true proportions need lines and samples in the last two axes, or --frame");
    }
    double pixel = 0;
    *pictures = (cli_lines){.layout = *layout, .axis = layout->axes - 2};
    io_layout *drawn = &pictures->layout;
    if (!take_probe(run, lines, probe) ||
        !cli_check(run, vicinal_scan_shape(run->context, probe, layout->rows, layout->cols, &rows,
                                           &cols, &pixel)) ||
        !cli_check(run, vicinal_scan_origin(run->context, probe, layout->rows, layout->cols,
                                            &drawn->origin[1], &drawn->origin[0]))) {
        return false;
    }
    cli_resize_axis(pictures, layout->axes - 2, rows, 1);
    cli_resize_axis(pictures, layout->axes - 1, cols, 1);
    drawn->spacing[0] = drawn->spacing[1] = pixel;
    if (names_tiff(run)) {
        place_picture(drawn);
    } else if (io_names_picture(run->operands[1]) && !cli_value(run, "fill")) {
        probe->fill = 0; /* such a picture holds levels, even of floats */
    }
    if (vc_type_is_float(drawn->type) && isnan(probe->fill)) {
        drawn->nodata = vicinal_real(NAN);
    }
    return true;
}

void cli_describe_scan(const cli_run *run, const io_layout *pictures, char *text, size_t size) {
    const double *origin = pictures->origin;
    if (cli_value(run, "json")) {
        snprintf(text, size,
                 ", \"pixel\": %.17g, \"origin\": {\"depth\": %.17g, \"lateral\": %.17g}",
                 pictures->spacing[0], origin[1], origin[0]);
    } else {
        snprintf(text, size, "; a pixel is %.6g mm, with the origin at depth %.6g, lateral %.6g",
                 pictures->spacing[0], origin[1], origin[0]);
    }
}
