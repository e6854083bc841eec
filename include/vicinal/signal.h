/* From lines of RF samples to the analytic signal, its envelope, IQ, and a B-mode picture. */
#ifndef VICINAL_SIGNAL_H
#define VICINAL_SIGNAL_H

#include <vicinal/values.h>

/* The axis of a view along which the samples of a line follow one another. */
typedef enum vicinal_axis {
    VICINAL_ALONG_COLS = 0, /* each row is a line */
    VICINAL_ALONG_ROWS = 1, /* each column is a line */
    VICINAL_ALONG_LAYERS = 2
} vicinal_axis;

/* Without taps, the transform is by FFT: right at every frequency, to 1e-12 of a line's peak (in
 * single precision, 1e-5). With taps it is a Kaiser-windowed FIR filter, which gives the same bits
 * everywhere and can work on regions and streams.
 *
 * The gain is 1 within a band, and falls smoothly outside it. A band lies between two neighboring
 * multiples of fs/2. Missing samples are NaN. An option that can have no effect is refused. */
typedef struct vicinal_hilbert_options {
    size_t size;
    int64_t taps;               /* odd, up to 65535; default: 0, the FFT form */
    double beta;                /* of the window; 0 is the plain truncated filter; default: 6 */
    double fs;                  /* the sampling rate; default: 0, unknown */
    double band_low, band_high; /* the frequencies to keep, in the unit of fs; default: NaN, all */
    vicinal_axis axis;          /* default: along cols */
    vicinal_border border;      /* of the FIR filter, any but shrink; default: constant */
    int32_t conjugate;          /* flip the sign of the imaginary part */
    int32_t unused;
    double t0;                /* for demodulating: the time of a line's first sample; default: 0 */
    vicinal_number nodata;    /* the value of missing samples; default: none */
    const vicinal_view *mask; /* nonzero where a sample is missing; default: NULL */
} vicinal_hilbert_options;

/* Pass sizeof(vicinal_hilbert_options) as `size`. Options may be NULL in the calls below. */
VICINAL_API void vicinal_hilbert_defaults(vicinal_hilbert_options *options, size_t size);

/* Single precision for float32, complex64 and up to 16 bits; else double. */
VICINAL_API vicinal_type vicinal_hilbert_type(vicinal_type input);  /* complex */
VICINAL_API vicinal_type vicinal_envelope_type(vicinal_type input); /* real */

/* The analytic signal: a cosine gains +i times the sine. */
VICINAL_API vicinal_status vicinal_hilbert(vicinal_context *context, const vicinal_view *input,
                                           const vicinal_view *output,
                                           const vicinal_hilbert_options *options);

/* Its magnitude. Complex input is IQ, which needs no transform. */
VICINAL_API vicinal_status vicinal_envelope(vicinal_context *context, const vicinal_view *input,
                                            const vicinal_view *output,
                                            const vicinal_hilbert_options *options);

/* IQ: the analytic signal times e^(−2πi·fc·(t0 + n/fs)), at n = 0, decimation, 2·decimation, and so
 * on. So a line of N samples gives ceil(N/decimation). `fc` may lie above fs/2. With decimation and
 * no band, a filter around fc removes what would alias. */
VICINAL_API vicinal_status vicinal_demodulate(vicinal_context *context, const vicinal_view *input,
                                              const vicinal_view *output, double fc,
                                              int64_t decimation,
                                              const vicinal_hilbert_options *options);

/* What real samples are. Unsaid, they are RF, but floats on the host are refused if some are
 * positive and none is negative. */
typedef enum vicinal_bmode_input {
    VICINAL_INPUT_UNSAID = 0,
    VICINAL_INPUT_RF = 1,
    VICINAL_INPUT_ENVELOPE = 2 /* it is only compressed */
} vicinal_bmode_input;

/* "rf" or "envelope" */
VICINAL_API vicinal_status vicinal_parse_bmode_input(vicinal_context *context, const char *text,
                                                     vicinal_bmode_input *input);

typedef struct vicinal_bmode_options {
    size_t size;
    double dynamic_range; /* the dB from white down to black; default: 60 */
    double reference;     /* the envelope that is white; default: NaN, the largest finite one */
    double gain;          /* in dB at a line's last sample, rising evenly from 0; default: 0 */
    const double *gains;  /* or else in dB for each sample, on the host; default: NULL */
    int64_t gain_count;
    vicinal_bmode_input input; /* default: unsaid */
    int32_t unused;
} vicinal_bmode_options;

VICINAL_API void vicinal_bmode_defaults(vicinal_bmode_options *options, size_t size);

/* In uint8, 255·(1 + 20·log10(e/reference)/dynamic_range), where e is the gain times the envelope
 * of the line less its mean. The input must hold whole lines. The FFT form pads them with zeros,
 * unless the border is wrap. */
VICINAL_API vicinal_status vicinal_bmode(vicinal_context *context, const vicinal_view *input,
                                         const vicinal_view *output,
                                         const vicinal_hilbert_options *transform,
                                         const vicinal_bmode_options *options);

/* The largest finite e, or 0: the default `reference`, for callers that take lines in batches. The
 * largest of the batches' peaks, or 1 if that is 0, gives the bits of one call. It waits for a GPU.
 */
VICINAL_API vicinal_status vicinal_bmode_peak(vicinal_context *context, const vicinal_view *input,
                                              const vicinal_hilbert_options *transform,
                                              const vicinal_bmode_options *options, double *peak);

/* What the samples look like, for callers that take lines in batches: RF unless vicinal_bmode would
 * doubt them, an envelope if it would, and unsaid if all are 0. If any batch is RF, so are all. */
VICINAL_API vicinal_status vicinal_bmode_survey(vicinal_context *context, const vicinal_view *input,
                                                const vicinal_hilbert_options *transform,
                                                vicinal_bmode_input *found);

/* The widest range of frequencies, in the unit of fs or else of the sampling rate, in which the
 * FIR filter's gain is within `tolerance` of 1. Both are NaN if there is none. */
VICINAL_API vicinal_status vicinal_hilbert_passband(vicinal_context *context,
                                                    const vicinal_hilbert_options *options,
                                                    double tolerance, double *low, double *high);

/* Lines that arrive block by block, on the host. The results have the bits of one call, and trail
 * the input by (taps − 1)/2 samples. All memory is taken when the stream is created. */
typedef struct vicinal_stream vicinal_stream;

/* `result` is vicinal_hilbert_type(input) for the analytic signal, or vicinal_envelope_type(input).
 * The options need taps, no mask, and a border other than wrap. The context must outlive the
 * stream. */
VICINAL_API vicinal_status vicinal_stream_create(vicinal_context *context, vicinal_type input,
                                                 vicinal_type result, int64_t lines,
                                                 const vicinal_hilbert_options *options,
                                                 vicinal_stream **stream);

/* `block` is one layer with the next samples of every line. `output` needs room for as many, and
 * *count gets how many it was given. After a failure other than bad use, the stream starts anew. */
VICINAL_API vicinal_status vicinal_stream_push(vicinal_stream *stream, const vicinal_view *block,
                                               const vicinal_view *output, int64_t *count);

/* Ends the lines, and gives the results that were held back. The stream can then start anew. */
VICINAL_API vicinal_status vicinal_stream_finish(vicinal_stream *stream, const vicinal_view *output,
                                                 int64_t *count);

VICINAL_API void vicinal_stream_destroy(vicinal_stream *stream);

/* Where a probe's lines lie. Lengths are in any one unit. Give `line_spacing` or `angle`. */
typedef struct vicinal_probe {
    size_t size;
    double sample_spacing; /* the depth from sample to sample */
    double line_spacing;   /* of a linear probe */
    double angle;          /* of a sector: the degrees from its first line to its last, up to 360 */
    double radius;         /* of a sector: from its apex to the first sample; default: 0 */
    double pixel;      /* default: 0, the finer spacing, or coarser to keep a side to 1024 pixels */
    vicinal_axis axis; /* along cols (the default) or rows */
    int32_t unused;
    double fill;              /* outside the scan; default: NaN, which for uint8 means 0 */
    vicinal_number nodata;    /* the value of missing samples; default: none */
    const vicinal_view *mask; /* nonzero where a sample is missing; default: NULL */
} vicinal_probe;

VICINAL_API void vicinal_probe_defaults(vicinal_probe *probe, size_t size);

/* The shape of the picture of an input with this many rows and columns, and the side of its
 * pixels. `pixel` may be NULL. */
VICINAL_API vicinal_status vicinal_scan_shape(vicinal_context *context, const vicinal_probe *probe,
                                              int64_t input_rows, int64_t input_cols, int64_t *rows,
                                              int64_t *cols, double *pixel);

/* Where the center of that picture's first pixel lies. Depth counts from a linear probe's first
 * sample or from a sector's apex, and the lateral position from the middle of the lines. */
VICINAL_API vicinal_status vicinal_scan_origin(vicinal_context *context, const vicinal_probe *probe,
                                               int64_t input_rows, int64_t input_cols,
                                               double *depth, double *lateral);

/* Draws each layer's lines with square pixels and depth running down. A pixel is the mean of the
 * samples under it, or is interpolated where they are coarser. One that needs a missing sample is
 * NaN, or in uint8 the fill. Both views are uint8, float32 or float64. */
VICINAL_API vicinal_status vicinal_scan_convert(vicinal_context *context, const vicinal_view *input,
                                                const vicinal_view *output,
                                                const vicinal_probe *probe);

#endif
