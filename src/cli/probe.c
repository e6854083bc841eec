/* Scan conversion by the flags, and by what the file tells. Lengths are in mm. */
#include "cli/probe.h"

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
    if (probe->sample_spacing == 0 && layout->fs >= LEAST_HERTZ) {
        probe->sample_spacing = 1000 * speed / (2 * layout->fs);
    }
    return cli_real(run, "sample-spacing", &probe->sample_spacing) &&
           cli_real(run, "line-spacing", &probe->line_spacing) &&
           cli_real(run, "angle", &probe->angle) && cli_real(run, "radius", &probe->radius) &&
           cli_real(run, "pixel", &probe->pixel) &&
           (probe->sample_spacing != 0 ||
            IO_MISUSE(&run->error, "true proportions need --sample-spacing, or --fs in Hz")) &&
           (probe->line_spacing != 0 || probe->angle != 0 ||
            IO_MISUSE(&run->error, "true proportions need --line-spacing or --angle"));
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
    if (!take_probe(run, lines, probe) ||
        !cli_check(run, vicinal_scan_shape(run->context, probe, layout->rows, layout->cols, &rows,
                                           &cols, &probe->pixel))) {
        return false;
    }
    *pictures = (cli_lines){.layout = *layout, .axis = layout->axes - 2};
    cli_resize_axis(pictures, layout->axes - 2, rows, 1);
    cli_resize_axis(pictures, layout->axes - 1, cols, 1);
    pictures->layout.spacing[0] = pictures->layout.spacing[1] = probe->pixel;
    cli_remark(run, false, "a pixel is %.4g mm", probe->pixel);
    return true;
}
