/* The commands hilbert, envelope, demodulate and bmode. */
#include "files/stream/batches.h"
#include "files/stream/missing_samples.h"
#include "files/stream/probe.h"

#include <stdio.h>
#include <stdlib.h>

/* For each sample of a line that is held whole: gains or phases, or the FFT's buffers and plan. */
#define TABLE_BYTES 16
#define FFT_REALS 11

typedef struct signal_job {
    cli_run *run;
    size_t memory;
    vicinal_hilbert_options options;
    vicinal_bmode_options levels;
    double fc;
    int64_t decimation;
    double *gains;
    const char *gain_file;
    int64_t missing; /* samples that the FFT form has met */
    bool looks_like_envelope, has_warned_of_loss;
    vicinal_report total;
} signal_job;

static bool take_band(cli_run *run, const char *text, vicinal_hilbert_options *o) {
    char *end = NULL;
    o->band_low = strtod(text, &end);
    const char *second = end > text && *end && strchr(",:-", *end) ? end + 1 : NULL;
    o->band_high = second ? strtod(second, &end) : NAN;
    return (second && end > second && !*end && !isnan(o->band_low + o->band_high)) ||
           IO_MISUSE(&run->error, "--band must be two frequencies, such as 2e6,8e6, not '%s'",
                     text);
}

static bool read_gains(signal_job *job, io_reader *reader) {
    const io_layout *layout = &reader->layout;
    const int64_t count = layout->rows * layout->cols;
    if (layout->bands != 1 || vc_min(layout->rows, layout->cols) != 1) {
        return IO_MISUSE(&job->run->error, "--gain %s must hold one row or column", reader->path);
    }
    job->levels.gains = job->gains = cli_allocate(job->run, count, sizeof *job->gains);
    job->levels.gain_count = count;
    if (!job->gains ||
        !io_read_rows(reader, 0, 0, layout->rows, job->gains, NULL, &job->run->error)) {
        return false;
    }
    const double nodata = io_stored_value(layout->nodata, layout->type);
    for (int64_t i = count - 1; i >= 0; i--) { /* widened in place */
        job->gains[i] = io_cell_value(reader, job->gains, i);
        if (job->gains[i] == nodata) {
            return IO_MISUSE(&job->run->error, "--gain %s has missing values", reader->path);
        }
    }
    return true;
}

static bool take_gain(signal_job *job, const char *text) {
    char *end = NULL;
    const double total = strtod(text, &end);
    if (end > text && !*end) {
        job->levels.gain = total;
        return true;
    }
    io_reader *reader = cli_open_path(
        job->run, text, (io_read_options){.cache_bytes = job->memory / 4, .prefers_column = true});
    const bool ok = reader && read_gains(job, reader);
    job->gain_file = text;
    io_close(reader);
    return ok;
}

/* The library cannot tell these from its defaults. */
static bool check_filter_flags(cli_run *run, const vicinal_hilbert_options *o) {
    const bool pads = run->command == &cli_bmode;
    return o->taps ||
           ((!cli_value(run, "beta") ||
             IO_MISUSE(&run->error, "--beta needs --taps: the FFT form has no window")) &&
            (!cli_value(run, "border") || o->border != VICINAL_BORDER_CONSTANT || pads ||
             IO_MISUSE(&run->error, "--border constant needs --taps: the FFT form wraps round")));
}

static bool take_options(signal_job *job) {
    cli_run *run = job->run;
    vicinal_hilbert_options *o = &job->options;
    const char *band = cli_value(run, "band");
    const char *gain = cli_value(run, "gain");
    const char *text = NULL;
    vicinal_hilbert_defaults(o, sizeof *o);
    vicinal_bmode_defaults(&job->levels, sizeof job->levels);
    o->axis = VICINAL_ALONG_ROWS;
    o->conjugate = cli_value(run, "conjugate") != NULL;
    return cli_take_work_flags(run, &job->memory) &&
           cli_integer(run, "taps", 1, INT32_MAX, &o->taps) && cli_real(run, "beta", &o->beta) &&
           cli_real(run, "fs", &o->fs) && (!band || take_band(run, band, o)) &&
           CLI_CHOICE(run, "border", vicinal_parse_border, &o->border) &&
           check_filter_flags(run, o) &&
           CLI_CHOICE(run, "input", vicinal_parse_bmode_input, &job->levels.input) &&
           (run->command != &cli_demodulate || cli_require(run, "fc", &text)) &&
           cli_real(run, "fc", &job->fc) && cli_real(run, "t0", &o->t0) &&
           cli_integer(run, "decimation", 1, INT32_MAX, &job->decimation) &&
           cli_real(run, "dynamic-range", &job->levels.dynamic_range) &&
           cli_real(run, "reference", &job->levels.reference) && (!gain || take_gain(job, gain));
}

static vicinal_status call_library(signal_job *job, const vicinal_view *input,
                                   const vicinal_view *output) {
    vicinal_context *context = job->run->context;
    const cli_command *command = job->run->command;
    if (command == &cli_bmode) {
        return vicinal_bmode(context, input, output, &job->options, &job->levels);
    }
    if (command == &cli_demodulate) {
        return vicinal_demodulate(context, input, output, job->fc, job->decimation, &job->options);
    }
    return (command == &cli_hilbert ? vicinal_hilbert : vicinal_envelope)(context, input, output,
                                                                          &job->options);
}

static bool is_transformed(const signal_job *job, vicinal_type type) {
    return !vc_type_is_complex(type) && job->levels.input != VICINAL_INPUT_ENVELOPE;
}

/* Each batch may warn of the energy that the filter loses, with a figure of its own. */
static void add_report(signal_job *job) {
    const vicinal_report *report = vicinal_context_report(job->run->context);
    const bool tells_of_loss = report->warning && strstr(report->warning, "passband");
    if (tells_of_loss && job->has_warned_of_loss) {
        job->total.launches += report->launches;
        job->total.verified += report->verified;
        job->total.longest_launch = fmax(job->total.longest_launch, report->longest_launch);
    } else {
        cli_add_report(job->run, &job->total);
    }
    job->has_warned_of_loss |= tells_of_loss;
}

static bool compute(cli_batches *batches, const vicinal_view *input, const vicinal_view *output) {
    signal_job *job = batches->state;
    job->options.mask = batches->mask;
    if (!cli_check(job->run, call_library(job, input, output))) {
        return false;
    }
    if (input->layers > 0) {
        add_report(job);
        vicinal_context_set_progress(job->run->context, NULL, NULL);
    }
    if (!job->options.taps && is_transformed(job, input->type)) {
        job->missing += cli_count_missing(input, &job->options);
    }
    return true;
}

/* One batch with a negative sample makes all of them RF. */
static bool settle_input(cli_batches *batches, const vicinal_view *input, bool is_last) {
    signal_job *job = batches->state;
    cli_run *run = job->run;
    vicinal_bmode_input found = VICINAL_INPUT_UNSAID;
    job->options.mask = batches->mask;
    if (!cli_check(run, vicinal_bmode_survey(run->context, input, &job->options, &found))) {
        return false;
    }
    if (found == VICINAL_INPUT_RF) {
        job->levels.input = found;
        batches->inspect = NULL;
        return true;
    }
    job->looks_like_envelope |= found == VICINAL_INPUT_ENVELOPE;
    return !is_last || !job->looks_like_envelope ||
           IO_MISUSE(&run->error,
                     "no sample of %s is negative, so it may be an envelope already: pass --input "
                     "envelope, or --input rf for RF with an offset",
                     run->operands[0]);
}

/* The reference of a silent input changes nothing. */
static bool raise_reference(cli_batches *batches, const vicinal_view *input) {
    signal_job *job = batches->state;
    double peak = 0;
    job->options.mask = batches->mask;
    const bool ok = cli_check(
        job->run, vicinal_bmode_peak(job->run->context, input, &job->options, &job->levels, &peak));
    job->levels.reference = peak > 0 ? fmax(job->levels.reference, peak) : job->levels.reference;
    return ok;
}

static void describe(signal_job *job, cli_batches *batches) {
    const cli_command *command = job->run->command;
    const cli_lines *input = &batches->source.lines;
    const bool is_filter = job->options.taps || !is_transformed(job, input->layout.type);
    const io_reader *reader = batches->source.reader;
    io_layout *layout = &batches->result.layout;
    batches->result = *input;
    job->options.fs = cli_value(job->run, "fs") ? job->options.fs : layout->fs;
    layout->fs = job->options.fs / (double)job->decimation;
    layout->is_gray = command == &cli_bmode || command == &cli_envelope;
    layout->type = command == &cli_bmode ? VICINAL_UINT8
                   : layout->is_gray     ? vicinal_envelope_type(layout->type)
                                         : vicinal_hilbert_type(layout->type);
    job->options.nodata = reader->layout.nodata;
    if (command == &cli_envelope && (reader->layout.nodata.kind || reader->has_mask)) {
        layout->nodata = vicinal_real(NAN);
    }
    cli_resize_axis(&batches->result, input->axis,
                    vc_ceil_div(cli_all_lines(input).rows, job->decimation),
                    (double)job->decimation);
    batches->memory = job->memory;
    batches->other_input = job->gain_file;
    batches->cuts_lines = is_filter && (command == &cli_hilbert || command == &cli_envelope);
    batches->reach = job->options.taps / 2;
    batches->wraps = job->options.border == VICINAL_BORDER_WRAP;
    batches->sample_scratch =
        is_filter ? TABLE_BYTES
                  : FFT_REALS * vc_type_size(vicinal_envelope_type(input->layout.type)) *
                        (command == &cli_bmode ? 2 : 1);
    const bool may_doubt = command == &cli_bmode && job->levels.input == VICINAL_INPUT_UNSAID &&
                           vc_type_is_float(input->layout.type);
    batches->inspect = may_doubt ? settle_input : NULL;
    batches->survey =
        command == &cli_bmode && isnan(job->levels.reference) ? raise_reference : NULL;
}

static bool remark(cli_batches *batches) {
    signal_job *job = batches->state;
    cli_run *run = job->run;
    if (strcmp(job->total.kernel, "signal_plain_fft") == 0 && vc_now() > run->started + 1) {
        cli_remark(
            run, false,
            "installing FFTW (libfftw3-single3 and libfftw3-double3) would make this much quicker");
    }
    if (job->missing) {
        cli_remark(run, true,
                   "missing samples (%lld) make their whole lines %s; with --taps, only their "
                   "neighbors",
                   (long long)job->missing, run->command == &cli_bmode ? "black" : "missing");
    }
    return true;
}

/* Whether the result depends on which axis holds the samples. */
static bool needs_axis(const signal_job *job, const io_reader *reader) {
    const cli_run *run = job->run;
    return is_transformed(job, reader->layout.type) || cli_value(run, "gain") ||
           cli_value(run, "frame") || cli_scans(run) || io_names_picture(run->operands[1]) ||
           io_names_sound(run->operands[1]);
}

static void print_summary(const signal_job *job, const io_layout *written) {
    char more[256] = "";
    if (cli_scans(job->run)) {
        cli_describe_scan(job->run, written, more, sizeof more);
    } else if (written->fs > 0) {
        snprintf(more, sizeof more,
                 cli_value(job->run, "json") ? ", \"fs\": %.17g" : "; its sampling rate is %.9g",
                 written->fs);
    }
    cli_print_summary(job->run, written, &job->total, more);
}

static bool check_unfiltered(const signal_job *job, vicinal_type type) {
    cli_run *run = job->run;
    const char *flag = cli_value(run, "taps") ? "taps" : cli_value(run, "border") ? "border" : NULL;
    return !flag || is_transformed(job, type) ||
           IO_MISUSE(&run->error, "--%s does not apply to %s, which needs no transform", flag,
                     vc_type_is_complex(type) ? "complex input" : "an envelope");
}

static bool transform_file(signal_job *job, io_reader *reader) {
    cli_batches batches = {.run = job->run, .state = job, .compute = compute, .review = remark};
    io_layout written;
    if (!cli_open_lines(job->run, reader, needs_axis(job, reader), &batches.source) ||
        !check_unfiltered(job, batches.source.lines.layout.type)) {
        return false;
    }
    describe(job, &batches);
    cli_add_report(job->run, &job->total);
    if (!cli_run_batches(&batches, &written)) {
        return false;
    }
    print_summary(job, &written);
    return true;
}

static bool run_signal(cli_run *run) {
    signal_job job = {.run = run, .decimation = 1};
    io_reader *reader = take_options(&job) ? cli_open_samples(run, job.memory / 4) : NULL;
    const bool ok = reader && transform_file(&job, reader);
    io_close(reader);
    free(job.gains);
    return ok;
}

static const cli_flag transform_flags[] = {
    {"taps", "N", "use an FIR filter of this odd length (default: the FFT)"},
    {"beta", "B", "of the filter's Kaiser window (default 6; 0 for none)"},
    {"border", "B", "constant (default), nearest, reflect, mirror, wrap or skip"},
    {"axis", "A", "the axis of the samples (default: the last; a tall table needs it)"},
    {"column", "N", "take only this column of a table, from 1, as one line"},
    {"decimal-comma", NULL, "IN is text of one column, with commas as decimal signs"},
    CLI_NODATA_FLAG,
    {"fs", "HZ", "the sampling rate (default: a sound file's own)"},
    {"band", "LOW,HIGH", "keep only these frequencies"},
    {"conjugate", NULL, "flip the sign of the imaginary part, in hilbert and demodulate"},
    {"frame", "N", "write only this frame, from 1 (default: all, or 1 for a picture)"},
    {NULL, NULL, NULL}};

static const cli_flag carrier_flags[] = {
    {"fc", "HZ", "the frequency that is moved to 0; it may lie above half of --fs"},
    {"t0", "SECONDS", "the time of a line's first sample (default 0)"},
    {"decimation", "N", "keep every Nth sample, and remove what would alias (default 1)"},
    {NULL, NULL, NULL}};

static const cli_flag level_flags[] = {
    {"input", "KIND", "rf, or envelope to only compress; floats with none negative need it"},
    {"dynamic-range", "DB", "from white down to black (default 60)"},
    {"gain", "DB|FILE", "a total that rises evenly with depth, or a file with dB for each sample"},
    {"reference", "E", "the envelope that is white (default: the largest)"},
    {NULL, NULL, NULL}};

const cli_command cli_hilbert = {
    .name = "hilbert",
    .summary = "the analytic signal of each line of samples",
    .usage = "IN OUT [--taps N] [options]",
    .description = "Writes complex samples: the line, plus i times its Hilbert transform.",
    .example = "rf.csv analytic.npy --taps 63",
    .operands = 2,
    .flags = {transform_flags, cli_raw_flags, cli_input_flags, cli_output_flags, cli_work_flags},
    .run = run_signal};

const cli_command cli_envelope = {
    .name = "envelope",
    .summary = "the magnitude of the analytic signal",
    .usage = "IN OUT [--taps N] [options]",
    .description = "Writes each line's envelope. Complex input is taken as IQ.",
    .example = "rf.bin envelope.npy --shape 128x2048 --dtype int16 --taps 63",
    .operands = 2,
    .flags = {transform_flags, cli_probe_flags, cli_raw_flags, cli_input_flags, cli_output_flags,
              cli_work_flags},
    .run = run_signal};

const cli_command cli_demodulate = {
    .name = "demodulate",
    .summary = "IQ samples from RF lines",
    .usage = "IN OUT --fc HZ --fs HZ [--decimation N] [options]",
    .description =
        "Writes the analytic signal times exp(-2 pi i fc (t0 + n / fs)), at every Nth sample n.",
    .example = "rf.mat iq.mat --axis 0 --fs 40e6 --fc 5e6 --band 2e6,8e6 --decimation 4",
    .operands = 2,
    .flags = {carrier_flags, transform_flags, cli_raw_flags, cli_input_flags, cli_output_flags,
              cli_work_flags},
    .run = run_signal};

const cli_command cli_bmode = {
    .name = "bmode",
    .summary = "an ultrasound picture from RF, IQ or an envelope",
    .usage = "IN OUT [options]",
    .description =
        "Removes each line's mean, and writes its envelope in dB as levels from 0 to 255.\n"
        "In a picture, depth runs down.",
    .example = "rf.mha picture.png --fs 60e6 --band 5e6,25e6 --gain 10 --scan-convert",
    .operands = 2,
    .flags = {level_flags, transform_flags, cli_probe_flags, cli_raw_flags, cli_input_flags,
              cli_output_flags, cli_work_flags},
    .run = run_signal};
