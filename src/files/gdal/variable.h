/* Variables of NetCDF, HDF5 and Zarr, as GDAL's multidimensional API gives them: with the axes and
 * attributes that are stored. Its classic view would flip rows and trust a stale transform. */
#ifndef VC_FILES_GDAL_VARIABLE_H
#define VC_FILES_GDAL_VARIABLE_H
#include "files/gdal/common.h"

#define IO_VARIABLE_SIZE 1024 /* of a full name */

typedef struct io_variable {
    GDALDatasetH file;
    GDALGroupH root;
    GDALMDArrayH array;
    GDALMDArrayH mapping; /* that holds its reference system, or NULL */
    bool is_classic;      /* NetCDF before version 4, which more programs read */
    bool is_unscaled;
    io_axes axes;
} io_variable;

/* The libraries behind these formats may share one HDF5, which takes one thread at a time. */
void io_lock_arrays(void);
void io_unlock_arrays(void);

/* variables.c */

/* Opens the array that the option `variable` names. Without one, the choice must be plain. */
GDALMDArrayH io_choose_array(GDALGroupH root, const char *path, const char *wanted,
                             bool takes_lines, io_error *error);

/* How many of a file's variables are data, and are not among the results that it lists. */
int io_count_foreign_arrays(const char *path);

/* The array that another one refers to by this name, or NULL. */
GDALMDArrayH io_find_relative(GDALGroupH root, GDALMDArrayH array, const char *name);

/* attributes.c */

#define IO_RESULTS_ATTRIBUTE "vicinal_results"

/* For VSIFree; NULL if there is none. */
char *io_attribute_text(GDALMDArrayH array, const char *name);

/* The names that an attribute lists, for CSLDestroy. */
char **io_attribute_words(GDALMDArrayH array, const char *name);

/* Writes up to `room` numbers, and gives how many the attribute holds. */
int64_t io_attribute_numbers(GDALMDArrayH array, const char *name, vicinal_number *numbers,
                             int64_t room);

/* Each of these two writes to the array, or if that is NULL to the group. */
void io_write_attribute(GDALGroupH group, GDALMDArrayH array, const char *name, const char *text);
void io_copy_attribute(GDALGroupH group, GDALMDArrayH array, GDALAttributeH attribute);

/* 0 for an array of anything but numbers. */
vicinal_type io_array_type(GDALMDArrayH array);

/* Where an axis of an output lies along the input's. */
typedef struct io_selection {
    GDALDimensionH dimension; /* of the output */
    int64_t first, step, count;
} io_selection;

/* array_axes.c */

/* Fills a variable's axes and its mapping. Whatever it returns, end with io_forget_axes. */
bool io_read_axes(io_variable *variable, io_error *error);
void io_forget_axes(io_variable *variable);

/* array_copy.c */

/* The copying of the coordinates that describe a variable into another file. */
typedef struct io_copy io_copy;

/* Defines them in a group. `selections` has an entry for each of the variable's axes, whose
 * dimension is NULL if the output lacks it. NULL if memory ran out. */
io_copy *io_define_coordinates(const io_variable *variable, GDALGroupH group,
                               const io_selection *selections, io_note *note);

/* Gives a result the attributes that still apply, and those that name its coordinates. */
void io_describe_result(const io_copy *copy, GDALMDArrayH result, vicinal_likeness likeness);

/* Writes their values if all is well, and releases `copy`. */
bool io_finish_coordinates(io_copy *copy, bool is_well);

/* array_read.c and array_write.c */

/* Sets *is_known for a file in one of these formats. */
io_reader *io_open_variable(const char *path, const io_read_options *options, bool *is_known,
                            io_error *error);
bool io_start_variable(io_writer *writer, GDALDriverH driver, io_error *error);

#endif
