/* What a job tells its caller: notes, warnings, progress and a summary. */
#include "base/spelling.h"
#include "files/job/job.h"

#include <stdio.h>
#include <stdlib.h>

#define POLL_INTERVAL 0.05
#define FIGURE_LETTERS "0123456789."

typedef struct io_warning {
    struct io_warning *next;
    char text[];
} io_warning;

static _Thread_local io_job *followed;

void io_tell(const io_job *job, vicinal_news kind, const char *text) {
    if (job->request.tell) {
        job->request.tell(job->request.user, kind, text);
    }
}

static bool is_same_but_for_figures(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, FIGURE_LETTERS);
        b += strspn(b, FIGURE_LETTERS);
        if (*a != *b || !*a) {
            return *a == *b;
        }
    }
}

static void warn(io_job *job, const char *text, bool ignores_figures) {
    io_warning **end = &job->warnings;
    for (; *end; end = &(*end)->next) {
        const char *told = (*end)->text;
        if (ignores_figures ? is_same_but_for_figures(told, text) : strcmp(told, text) == 0) {
            return;
        }
    }
    if ((*end = io_keep(job, sizeof **end + strlen(text) + 1))) {
        memcpy((*end)->text, text, strlen(text) + 1);
    }
    io_tell(job, VICINAL_NEWS_WARNING, text);
}

void io_remark(io_job *job, bool is_warning, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vc_format_message(text, sizeof text, format, arguments);
    va_end(arguments);
    vc_respell(text, sizeof text, job->settings.spells_flags);
    if (is_warning) {
        warn(job, text, false);
    } else {
        io_tell(job, VICINAL_NEWS_NOTE, text);
    }
}

void io_pass_note(io_job *job, const io_note *note) {
    if (note->text[0]) {
        io_remark(job, note->is_warning, "%s", note->text);
    }
}

/* Adds those of some methods, joined by +, that the job has not used yet. */
static void add_methods(io_job *job, const char *names) {
    for (size_t length = 0; *names; names += length + (names[length] == '+')) {
        const char *known = job->methods;
        length = strcspn(names, "+");
        while (*known && !(strcspn(known, "+") == length && strncmp(known, names, length) == 0)) {
            known += strcspn(known, "+");
            known += *known == '+';
        }
        const size_t used = strlen(job->methods);
        if (!*known && used + length + 2 <= sizeof job->methods) {
            snprintf(job->methods + used, length + 2, "%s%.*s", used ? "+" : "", (int)length,
                     names);
        }
    }
}

/* Each piece may give the same warning with a figure of its own. */
bool io_record(io_job *job, vicinal_status status) {
    const vicinal_report *report = vicinal_context_report(job->context);
    if (!io_check(job, status)) {
        return false;
    }
    if (report->device[0]) {
        snprintf(job->device, sizeof job->device, "%s", report->device);
        job->total.isa = report->isa;
    }
    add_methods(job, report->kernel);
    job->total.launches += report->launches;
    job->total.verified += report->verified;
    job->total.longest_launch = fmax(job->total.longest_launch, report->longest_launch);
    for (int64_t i = 0; i < report->warning_count; i++) {
        warn(job, report->warnings[i], true);
    }
    return true;
}

io_job *io_follow(io_job *job) {
    io_job *earlier = followed;
    followed = job;
    return earlier;
}

void io_step(io_job *job, double from, double to) {
    job->done = job->from = from;
    job->to = to;
}

bool io_progress(void *user, double done) {
    io_job *job = user;
    job->done = job->from + done * (job->to - job->from);
    return !io_is_cancelled(job);
}

bool io_is_cancelled(io_job *job) {
    const vicinal_settings *settings = &job->settings;
    if (job == followed && settings->progress && !job->is_cancelled && vc_now() >= job->poll_due) {
        const bool goes_on = settings->progress(settings->progress_user, job->done);
        __atomic_store_n(&job->is_cancelled, !goes_on, __ATOMIC_RELAXED);
        job->poll_due = vc_now() + POLL_INTERVAL / 2;
    }
    return __atomic_load_n(&job->is_cancelled, __ATOMIC_RELAXED);
}

static void append(char text[IO_SUMMARY_SIZE], const char *format, va_list arguments) {
    const size_t used = strlen(text);
    vsnprintf(text + used, IO_SUMMARY_SIZE - used, format, arguments);
}

void io_add_words(io_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(job->words, format, arguments);
    va_end(arguments);
}

void io_add_members(io_job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append(job->members, format, arguments);
    va_end(arguments);
}

/* Adds text and a JSON string, for which there must be room, and gives their end. */
static char *put_quoted(char *end, const char *before, const char *text) {
    memcpy(end, before, strlen(before) + 1);
    vc_quote_json(text, end + strlen(before));
    return end + strlen(end);
}

bool io_summarize(io_job *job, const char *what) {
    const vicinal_report *total = &job->total;
    const char *input = job->input ? job->input : "";
    const char *output = job->output ? job->output : "";
    const double seconds = vc_now() - job->started;
    size_t size = 4 * IO_SUMMARY_SIZE + 6 * (strlen(input) + strlen(output));
    for (const io_warning *each = job->warnings; each; each = each->next) {
        size += 6 * strlen(each->text) + 8;
    }
    char *text = io_keep(job, size);
    if (!text) {
        return false;
    }
    snprintf(text, size, "wrote %s: %s in %.2f s on %s%s", output, what, seconds, job->device,
             job->words);
    if (*what) {
        io_tell(job, VICINAL_NEWS_SUMMARY, text);
    }
    char *end = put_quoted(text, "{\"command\": ", job->name);
    end = put_quoted(put_quoted(end, ", \"input\": ", input), ", \"output\": ", output);
    end += snprintf(end, 3 * IO_SUMMARY_SIZE,
                    "%s, \"device\": \"%s\", \"kernel\": \"%s\", \"isa\": \"%s\", \"launches\": "
                    "%lld, \"longest_launch\": %.6f, \"verified\": %lld, \"seconds\": %.3f, "
                    "\"warnings\": [",
                    job->members, job->device, job->methods, total->isa, (long long)total->launches,
                    total->longest_launch, (long long)total->verified, seconds);
    for (const io_warning *each = job->warnings; each; each = each->next) {
        end = put_quoted(end, each == job->warnings ? "" : ", ", each->text);
    }
    memcpy(end, "]}", sizeof "]}");
    io_tell(job, VICINAL_NEWS_JSON, text);
    return true;
}
