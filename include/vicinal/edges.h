/* Gradients and edge maps of images. */
#ifndef VICINAL_EDGES_H
#define VICINAL_EDGES_H

#include <vicinal/values.h>

/* The weights across the direction of a central difference. */
typedef enum vicinal_kernel {
    VICINAL_KERNEL_SOBEL = 0,  /* 1 2 1 */
    VICINAL_KERNEL_SCHARR = 1, /* 3 10 3 */
    VICINAL_KERNEL_PREWITT = 2 /* 1 1 1 */
} vicinal_kernel;

typedef enum vicinal_norm {
    VICINAL_NORM_L1 = 0, /* |gx| + |gy| */
    VICINAL_NORM_L2 = 1  /* the root of gx² + gy² */
} vicinal_norm;

/* A pixel is invalid when it is NaN, NoData or masked. At and next to one there is no result: a
 * float output gets NaN, an integer output its least value, and an edge map 0. */
typedef struct vicinal_sobel_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* bytes beside the input, nonzero where invalid; default: none */
    vicinal_border border;    /* any but shrink; default: mirror */
    vicinal_kernel kernel;    /* default: Sobel */
    vicinal_norm norm;        /* default: L1 */
    int32_t wrap_x;           /* join the east and west edges, whatever the border */
    int32_t is_volume;        /* the layers are a third axis, and not a batch */
    int32_t unused;
} vicinal_sobel_options;

/* Pass sizeof(vicinal_sobel_options) as `size`. `options` may be NULL in the calls below. */
VICINAL_API void vicinal_sobel_defaults(vicinal_sobel_options *options, size_t size);

/* gx grows to the right and gy downward, unscaled. Both have the type vicinal_gradient_type. */
VICINAL_API vicinal_status vicinal_gradient(vicinal_context *context, const vicinal_view *input,
                                            const vicinal_view *gx, const vicinal_view *gy,
                                            const vicinal_sobel_options *options);

/* The same in a volume, whatever `is_volume` says. gz grows toward later layers, and each
 * derivative is smoothed along both other axes. The type is vicinal_volume_gradient_type. */
VICINAL_API vicinal_status vicinal_volume_gradient(vicinal_context *context,
                                                   const vicinal_view *input,
                                                   const vicinal_view *gx, const vicinal_view *gy,
                                                   const vicinal_view *gz,
                                                   const vicinal_sobel_options *options);

/* The gradient's magnitude, in the type vicinal_magnitude_type. */
VICINAL_API vicinal_status vicinal_magnitude(vicinal_context *context, const vicinal_view *input,
                                             const vicinal_view *output,
                                             const vicinal_sobel_options *options);

/* An edge map in uint8: 255 where that magnitude is > threshold, else 0. */
VICINAL_API vicinal_status vicinal_sobel(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output, double threshold,
                                         const vicinal_sobel_options *options);

/* int16 for 8 bits, int32 for 16, int64 for 32-bit integers, float32 for float32, else float64. */
VICINAL_API vicinal_type vicinal_gradient_type(vicinal_type input);

/* The same, but int32 for 8 bits under Scharr's weights. A volume's L1 magnitude has it too. */
VICINAL_API vicinal_type vicinal_volume_gradient_type(vicinal_type input, vicinal_kernel kernel);

/* For L1 the gradient's type. For L2 float32 for that and for up to 16 bits, else float64. */
VICINAL_API vicinal_type vicinal_magnitude_type(vicinal_type input, vicinal_norm norm);

typedef struct vicinal_canny_options {
    size_t size;
    vicinal_number nodata;    /* default: none */
    const vicinal_view *mask; /* default: none */
    vicinal_border border;    /* any but shrink; default: nearest */
    vicinal_norm norm;        /* default: L1 */
    double sigma;             /* of a Gaussian that smooths first, up to 500; default: 0, none */
    int32_t wrap_x;           /* join the east and west edges, for the chains of edge pixels too */
} vicinal_canny_options;

VICINAL_API void vicinal_canny_defaults(vicinal_canny_options *options, size_t size);

/* An edge map in uint8: 255 on the ridges of the Sobel magnitude that are > low and are joined to
 * a pixel > high, else 0. A chain may run anywhere, so the views cannot be regions. */
VICINAL_API vicinal_status vicinal_canny(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output, double low, double high,
                                         const vicinal_canny_options *options);

/* Gray from color, in the same type: 0.299 red + 0.587 green + 0.114 blue. `red` views the red
 * samples; green lies `channel_stride` bytes on, and blue as far again (negative for BGR). */
VICINAL_API vicinal_status vicinal_gray(vicinal_context *context, const vicinal_view *red,
                                        int64_t channel_stride, const vicinal_view *output);

/* "sobel", "scharr", "prewitt" */
VICINAL_API vicinal_status vicinal_parse_kernel(vicinal_context *context, const char *text,
                                                vicinal_kernel *kernel);
/* "l1", "l2" */
VICINAL_API vicinal_status vicinal_parse_norm(vicinal_context *context, const char *text,
                                              vicinal_norm *norm);

#endif
