/* Running a grid operation from file to file in pieces, with reading, computing and writing at work
 * side by side. */
#ifndef VC_FILES_STREAM_RASTERS_H
#define VC_FILES_STREAM_RASTERS_H

#include "files/job/files.h"

extern const cli_flag cli_raster_flags[], cli_image_flags[];

typedef struct cli_strips cli_strips;

#define CLI_MAX_INPUTS VICINAL_RULE_MAX_INPUTS

/* The regions for one call of the library. */
typedef struct cli_piece {
    int64_t band; /* among those worked on */
    int result;
    vicinal_view inputs[CLI_MAX_INPUTS], outputs[2];
    const vicinal_view *masks[CLI_MAX_INPUTS]; /* each may be NULL */
} cli_piece;

struct cli_strips {
    /* cli_strips_open sets these. */
    cli_run *run;
    io_reader *reader;
    int64_t first_band, bands; /* of the input, to work on */
    size_t memory;
    bool is_image; /* the reader gives gray levels, not what is stored */

    /* The command sets these. Each band of the input gives `results` bands of the output. */
    int results;
    int results_at_once; /* that one call of `compute` gives, to as many views */
    vicinal_type type;
    vicinal_number nodata;
    const io_palette *palette;     /* or NULL */
    const char *const *band_names; /* of the results; or NULL */
    const char *other_input;       /* another file that was read, or NULL */
    io_reader *
        more[CLI_MAX_INPUTS]; /* further inputs of the same shape, ending in NULL; it closes them */
    bool is_gray;             /* see io_layout */
    int64_t reach_rows, reach_cols;
    vicinal_border border;
    bool wraps_cols;      /* whatever the border */
    bool varies_by_place; /* so that NoData all around need not always give the same result */
    bool needs_whole;     /* a band must come as one strip */
    double cell_scratch;  /* the bytes that the library then takes for each cell */
    void *state;
    /* It is first called on an empty batch, to check the options. */
    vicinal_status (*compute)(const cli_strips *strips, const cli_piece *piece);
    /* Sees each piece once it is computed, and may make calls that go unreported; or NULL. */
    vicinal_status (*review)(const cli_strips *strips, const vicinal_view *input,
                             const vicinal_view *output);
    /* Sees the results on their way out, on another thread; or NULL. */
    void (*observe)(const cli_strips *strips, const void *cells, int64_t count);
    /* Adds to the summary: JSON members that each start with a comma, or words. Or NULL. */
    void (*summarize)(const cli_strips *strips, bool as_json, char *text, size_t size);
};

/* Input 0 is `reader`, and the others are `more`. NULL after the last. */
VC_INLINE io_reader *cli_input(const cli_strips *strips, int index) {
    return index == 0 ? strips->reader : strips->more[index - 1];
}

typedef enum cli_reading {
    CLI_AS_STORED,
    CLI_ALL_BANDS,      /* as they are stored */
    CLI_AS_IMAGE,       /* gray */
    CLI_AS_MAP_OR_IMAGE /* the same, but a map with a color table keeps its classes */
} cli_reading;

/* Applies the common flags, and opens the input. Whatever it returns, end with cli_strips_close. */
bool cli_strips_open(cli_run *run, cli_strips *strips, cli_reading reading);

/* Writes the output, and prints the summary. */
bool cli_strips_run(cli_strips *strips);

void cli_strips_close(cli_strips *strips);

/* For `observe`. */
int64_t cli_count_bytes(const uint8_t *bytes, int64_t count, uint8_t value);

/* Widens the reach to that of a window. */
bool cli_strips_reach(cli_strips *strips, const vicinal_window *window);

/* habitat.c */
bool cli_is_habitat_palette(const io_palette *palette);

/* pipeline.c. `total` sums up the library's reports. */
bool cli_pipeline(const cli_strips *strips, io_output *output, vicinal_report *total);

#endif
