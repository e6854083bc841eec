/* The description that gives the pages of a TIFF file their axes. */
#ifndef VC_FILES_GDAL_STACK_DESCRIPTION_H
#define VC_FILES_GDAL_STACK_DESCRIPTION_H

#include "files/gdal/common.h"

/* The axes along which pages are said to lie, from the slowest, without those of length 1. */
typedef struct io_page_axes {
    int count;
    int64_t lengths[IO_MAX_PAGE_AXES];
    char letters[IO_MAX_PAGE_AXES + 1]; /* as in io_look */
    double pages;                       /* that the description counts */
    bool is_irregular;                  /* it lists them in another order, or as unlike images */
    bool crosses_pages; /* the rows or the columns of the image lie along one of these */
    bool is_truncated;  /* it says that only the first page is listed */
} io_page_axes;

/* NULL unless it has one of the known forms. */
const char *io_stack_description(GDALDatasetH dataset);

bool io_describes_only_shape(const char *description);

/* `page` is the layout of the first page, whose description may be NULL. */
io_page_axes io_read_page_axes(const io_layout *page);

/* A number of ImageJ's description, or 1. */
int64_t io_imagej_count(const char *description, const char *key);

/* Gives a result the description of its input, changed to hold for the result. */
void io_write_stack_description(const io_layout *layout, GDALDatasetH dataset);

#endif
