/* From file to file: grows grains into a .npy, and writes the edges between them as a picture. */
#include <stdio.h>
#include <vicinal/vicinal.h>

static void tell(void *user, vicinal_news kind, const char *text) {
    (void)user;
    if (kind == VICINAL_NEWS_WARNING || kind == VICINAL_NEWS_SUMMARY) {
        puts(text);
    }
}

int main(void) {
    /* Options have the names of the command's flags, with underscores for dashes. */
    const vicinal_option growth[] = {{"size", .text = "300x400"},
                                     {"nuclei", .number = vicinal_integer(50)},
                                     {"overwrite", .text = "true"}};
    const vicinal_option edges[] = {{"threshold", .text = "0"}, {"overwrite", .text = "true"}};
    const vicinal_job jobs[] = {
        {sizeof *jobs, "grow", NULL, "grains.npy", growth, 3, .tell = tell},
        {sizeof *jobs, "sobel", "grains.npy", "boundaries.pgm", edges, 2, .tell = tell}};

    vicinal_context *context = vicinal_context_create(NULL);
    vicinal_context_set_memory(context, 64 << 20);
    vicinal_status status = VICINAL_OK;
    for (int i = 0; status == VICINAL_OK && i < 2; i++) {
        status = vicinal_run_job(context, &jobs[i]);
    }
    if (status != VICINAL_OK) {
        fprintf(stderr, "%s\n", vicinal_context_error(context));
    }
    vicinal_context_destroy(context);
    return status != VICINAL_OK;
}
