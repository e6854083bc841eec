/* libvicinal_io: running an operation from file to file. Link it beside libvicinal. */
#ifndef VICINAL_IO_H
#define VICINAL_IO_H

#include <vicinal/call.h>

typedef enum vicinal_news {
    VICINAL_NEWS_NOTE = 1,
    VICINAL_NEWS_WARNING = 2,
    VICINAL_NEWS_WRITING = 3, /* the first output is about to be created; it has no text */
    VICINAL_NEWS_SUMMARY = 4, /* of the finished job, in words */
    VICINAL_NEWS_JSON = 5,    /* the same as a JSON object, which lists the warnings too */
    VICINAL_NEWS_RESULT = 6   /* a result that is text, as the drawing of a window is */
} vicinal_news;

/* What a viewer of growing grains asks for. */
typedef enum vicinal_cue {
    VICINAL_CUE_NONE = 0,
    VICINAL_CUE_PAUSE = 1, /* or go on after one */
    VICINAL_CUE_STEP = 2,
    VICINAL_CUE_RESTART = 3,
    VICINAL_CUE_UP = 4, /* to the next layer */
    VICINAL_CUE_DOWN = 5,
    VICINAL_CUE_CLOSE = 6, /* the run goes on unseen */
    VICINAL_CUE_FAIL = 7
} vicinal_cue;

/* Contours in memory, with what a file of features needs to know of them. */
typedef struct vicinal_features {
    size_t size; /* sizeof(vicinal_features) */
    /* On the host, with points in pairs, int64 offsets and no counts. */
    const vicinal_contours *contours;

    /* The rest may stay 0. */
    const vicinal_grid *grid; /* of two axes, in whose cells the points are; it needs no cells */
    const char *system;       /* its reference system, as WKT or a name such as EPSG:4326 */
    const double *cells;      /* within each ring as it was traced, if that is along cells' edges */
    int32_t are_centers;      /* whole numbers are the centers of cells, and not their corners */
    int32_t has_layers;       /* the features get the property `layer` */
    int32_t has_parents;      /* and `parent` */
    int32_t unused;
} vicinal_features;

typedef struct vicinal_job {
    size_t size; /* sizeof(vicinal_job) */
    const char *operation;
    const char *input, *output; /* paths in UTF-8; NULL for an operation that needs none */
    const vicinal_option *options;
    size_t option_count;

    /* The rest may stay NULL. Both functions are called on the calling thread. */
    void (*tell)(void *user, vicinal_news kind, const char *text);
    /* For the option `view`. `pixels` is a layer of colors, or NULL if nothing has changed. */
    vicinal_cue (*show)(void *user, const vicinal_view *pixels, const char *caption);
    void *user;

    /* In place of an input: what the operation has found already, and is only to be written. */
    const vicinal_features *features;
} vicinal_job;

/* Streams the input through the operation within the context's memory budget, or else within 256
 * MiB. The context's progress callback follows the whole job, and can cancel it. A job that fails
 * leaves no output, and an old file as it was. */
VICINAL_API vicinal_status vicinal_run_job(vicinal_context *context, const vicinal_job *job);

/* The options that a job takes: the operation's own, and those for its files. NULL past the last.
 */
VICINAL_API const vicinal_option_info *vicinal_job_option_at(const char *operation, int index);

/* Names a further GDAL library to try if neither VICINAL_GDAL nor the system gives one. */
VICINAL_API void vicinal_io_offer_gdal(const char *path);

/* One line on the formats that can be read and written. This loads GDAL, if there is one. */
VICINAL_API const char *vicinal_io_formats(void);

/* For a process that must end at once: removes the unfinished outputs of all jobs. */
VICINAL_API void vicinal_io_abandon(void);

#endif
