/* The table of commands. */
#include "cli/command.h"

static const vicinal_option_info telling_flags[] = {
    CLI_FLAG("quiet", NULL, "print no notes"),
    CLI_FLAG("json", NULL, "print only the count and the sides, as JSON"),
    {0}};

#define FILES                                                                                      \
    "IN is GeoJSON, GeoPackage, Shapefile or another vector file, or CSV with the columns\n"       \
    "contour, x and y. OUT is one of those, .svg or .png. Features keep their properties."

#define WINDOWED "IN OUT (--radius R | --size 3x3 | --window FILE | ...) [options]"
#define LEFT_OUT "Missing cells are left out, and stay missing."

static const cli_command jobs[] = {
    {.name = "habitat",
     .usage = "IN OUT --radius R --threshold T [options]",
     .description =
         "Writes 1 where a cell is > 0 and the sum of the cells > 0 within the radius reaches the\n"
         "threshold, 0 elsewhere, and 255 where the cell is NoData. The sum is exact.\n"
         "Each band or time step gives one band.",
     .example = "landcover.tif out.tif --classes 41,42,43 --radius 500m --threshold 50%",
     .operands = 2},
    {.name = "focal",
     .usage = "IN OUT --stat S (--radius R | --size 3x3 | --window FILE | ...) [options]",
     .description =
         "Writes statistics of the valid cells in a window around each cell: one band for each "
         "band\n"
         "of the input, window and statistic. Sums are exact, and rounded once.\n\n"
         "  amounts  sum, mean, var, std, min, max, range, median, p90 (any percentile), count\n"
         "  classes  majority, minority, variety, fraction, shannon, edge_density\n\n"
         "Windows with weights serve sum, mean, count and fraction.",
     .example = "elevation.tif smooth.tif --stat mean --radius 300m --fill",
     .operands = 2},
    {.name = "window",
     .usage = "[OUT] (--radius R | --size 3x3 | --window FILE | ...) [options]",
     .description = "Prints the window that these options select in focal, with its count of "
                    "cells. With OUT,\n"
                    "writes it as a table, a picture or an array instead.",
     .example = "--radius 500km --cell-size 0.5 --latitude 60.25",
     .operands = 1,
     .may_lack_last = true,
     .flags = telling_flags},
    {.name = "gradient",
     .usage = "IN OUT [options]",
     .description = "Writes gx, which grows to the right, and gy, which grows downward, unscaled.\n"
                    "Color becomes gray first. Next to NoData, both are NoData.",
     .example = "dem.tif slopes.tif --kernel scharr",
     .operands = 2},
    {.name = "sobel",
     .usage = "IN OUT [--threshold T] [options]",
     .description =
         "Writes the magnitude, scaled if OUT is a picture of 8 bits; or with --threshold a\n"
         "black-and-white edge map. Color becomes gray first.",
     .example = "photo.png edges.png --threshold 70",
     .operands = 2},
    {.name = "canny",
     .usage = "IN OUT --low L --high H [options]",
     .description =
         "Writes 255 on the ridges of the Sobel magnitude that are above L and are joined to\n"
         "a pixel above H, and 0 elsewhere. Color becomes gray first.",
     .example = "photo.png edges.png --low 40 --high 80 --sigma 1.4",
     .operands = 2},
    {.name = "hilbert",
     .usage = "IN OUT [--taps N] [options]",
     .description = "Writes complex samples: the line, plus i times its Hilbert transform.",
     .example = "rf.csv analytic.npy --taps 63",
     .operands = 2},
    {.name = "envelope",
     .usage = "IN OUT [--taps N] [options]",
     .description = "Writes each line's envelope. Complex input is taken as IQ.",
     .example = "rf.bin envelope.npy --shape 128x2048 --dtype int16 --taps 63",
     .operands = 2},
    {.name = "demodulate",
     .usage = "IN OUT --fc HZ --fs HZ [--decimation N] [options]",
     .description =
         "Writes the analytic signal times exp(-2 pi i fc (t0 + n / fs)), at every Nth sample n.",
     .example = "rf.mat iq.mat --axis 0 --fs 40e6 --fc 5e6 --band 2e6,8e6 --decimation 4",
     .operands = 2},
    {.name = "bmode",
     .usage = "IN OUT [options]",
     .description =
         "Removes each line's mean, and writes its envelope in dB as levels from 0 to 255.\n"
         "In a picture, depth runs down.",
     .example = "rf.mha picture.png --fs 60e6 --band 5e6,25e6 --gain 10 --scan-convert",
     .operands = 2},
    {.name = "grow",
     .usage = "OUT (--size ROWSxCOLS --nuclei N | --from FILE) [options]",
     .description =
         "In each step, every empty cell that has a filled neighbor takes a neighbor's label.\n"
         "OUT is a picture (.png), the labels (.npy, .tif, .csv), or .vti for ParaView and DAMASK.",
     .example = "grains.png --size 1000x1000 --nuclei 100 --neighborhood round --view",
     .operands = 1},
    {.name = "coarsen",
     .usage = "IN OUT --sweeps N [options]",
     .description =
         "Cells try their neighbors' labels, so that boundaries straighten and small grains "
         "vanish.\n"
         "IN holds labels, or is a picture with a color for each grain. OUT is as for grow.",
     .example = "grains.npy coarse.vti --sweeps 1000 --boundary periodic --stats coarse.csv",
     .operands = 2},
    {.name = "label",
     .usage = "IN OUT [--table F.csv] [options]",
     .description =
         "Numbers the connected objects from 1, in the order of their first cells, and writes 0\n"
         "elsewhere. Cells join if they have one value other than 0, or are all of the classes.",
     .example = "landcover.tif patches.tif --classes 41-43 --min-size 5ha --table patches.csv",
     .operands = 2},
    {.name = "measure",
     .usage = "LABELS OUT.csv [--values RASTER] [options]",
     .description =
         "Writes a row for each label but 0: its cells, area, perimeter, centroid, box, neighbors\n"
         "and ellipse. Lengths are in meters on a placed raster, and else in cells.",
     .example = "patches.tif patches.csv --values elevation.tif",
     .operands = 2},
    {.name = "distance",
     .usage = "IN OUT [options]",
     .description = "Writes the exact distance from each cell to the nearest target: a nonzero "
                    "cell, or one of\n"
                    "the classes. It is in meters on a placed raster, and else in cells.",
     .example = "landcover.tif to_water.tif --classes 11 --max-distance 2km",
     .operands = 2},
    {.name = "erode",
     .usage = WINDOWED,
     .description = "Writes the minimum over the window. " LEFT_OUT,
     .example = "forest.tif core.tif --radius 100m",
     .operands = 2},
    {.name = "dilate",
     .usage = WINDOWED,
     .description = "Writes the maximum over the mirrored window. " LEFT_OUT,
     .example = "roads.tif buffer.tif --radius 200m",
     .operands = 2},
    {.name = "opening",
     .usage = WINDOWED,
     .description = "Erodes, and then dilates. " LEFT_OUT,
     .example = "mask.png clean.png --radius 3",
     .operands = 2},
    {.name = "closing",
     .usage = WINDOWED,
     .description = "Dilates, and then erodes. " LEFT_OUT,
     .example = "mask.png closed.png --size 5x5",
     .operands = 2},
    {.name = "fill_holes",
     .usage = "IN OUT [options]",
     .description = "Writes 1 for the nonzero cells, or those of the classes, and for each set of "
                    "other cells\n"
                    "that they enclose. It writes 0 elsewhere, and 255 where the cell is NoData.",
     .example = "landcover.tif forest.tif --classes 41-43 --max-size 1ha",
     .operands = 2},
    {.name = "sieve",
     .usage = "IN OUT --min-size N [options]",
     .description = "Each region of one value under that size follows largest neighbors until one "
                    "reaches it,\n"
                    "and takes that one's value.",
     .example = "landcover.tif simple.tif --min-size 1ha",
     .operands = 2},
    {.name = "contours",
     .usage = "IN OUT [options]",
     .description =
         "Writes the contours of the foreground as .geojson, .gpkg, .shp, .csv or .svg, in map\n"
         "coordinates if IN has them; or draws them over the image as .png. Color becomes gray\n"
         "first, and NoData is never foreground.",
     .example = "landcover.tif forest.geojson --classes 41,42,43",
     .operands = 2,
     .operation = "find_contours"},
    {.name = "polygonize",
     .usage = "IN OUT [options]",
     .description =
         "Writes a valid polygon, with its value, for each region of one value. Neighbors share\n"
         "their borders, and NoData gets none. OUT is as for contours.",
     .example = "landcover.tif cover.gpkg --background 11",
     .operands = 2},
    {.name = "isolines",
     .usage = "IN OUT (--levels A,B,... | --interval D) [options]",
     .description =
         "Writes the lines along which the surface has these values, interpolated between the\n"
         "centers of cells. They end at NoData. OUT is as for contours.",
     .example = "dem.tif lines.gpkg --levels 0.25,0.5",
     .operands = 2},
    {.name = "simplify",
     .usage = "IN OUT [--tolerance T] [options]",
     .description = "Drops repeated points and those exactly between their neighbors; or with a\n"
                    "tolerance, in meters or in the coordinates' units, simplifies by Douglas and "
                    "Peucker.\n" FILES,
     .example = "forest.geojson simple.geojson --tolerance 45m",
     .operands = 2},
    {.name = "evolve",
     .usage = "IN OUT (--points N | --relevance R) [options]",
     .description =
         "Discrete curve evolution: again and again, drops the point that adds least to\n"
         "the shape.\n" FILES,
     .example = "shapes.csv shapes.svg --points 12",
     .operands = 2},
    {.name = "apply",
     .usage = "IN OUT --rule FILE.c --radius R [options]",
     .description =
         "The rule sees at(dy, dx), valid(dy, dx), RADIUS, row, col, step, rand01(), NODATA and\n"
         "its parameters; with --volume it sees at(dz, dy, dx) and layer. Unless it tests cells\n"
         "with valid, its result is missing where it reads a missing cell. It is compiled to\n"
         "native code, and runs with all your rights: use only rules that you trust.",
     .example = "in.npy out.npy --rule heat.c --radius 1 --steps 100 --param k=0.2",
     .operands = 2}};

const cli_command *cli_command_at(int index) {
    static const cli_command *const others[] = {&cli_info, &cli_selftest, &cli_manual,
                                                &cli_completion, NULL};
    return index < VC_COUNT(jobs) ? &jobs[index] : others[index - VC_COUNT(jobs)];
}

const char *cli_summary_of(const cli_command *command) {
    return command->summary ? command->summary
                            : vicinal_find_operation(cli_operation_of(command))->summary;
}
