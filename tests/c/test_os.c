/* What the layer over the operating system promises, and every port must keep. */
#include "base/os.h"
#include "base/os_files.h"
#include "base/os_threads.h"
#include "check.h"

#include <errno.h>
#include <locale.h>

static char root[] = "os-XXXXXX";

typedef struct test_path {
    char text[100];
} test_path;

static test_path path_of(const char *name) {
    test_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", root, name);
    return path;
}

static void check_moves(void) {
    const test_path first = path_of("h\xc3\xb6he");
    const test_path second = path_of("second");
    CHECK(vc_write_private_file(first.text, "1", 1) && vc_write_private_file(second.text, "22", 2));
    CHECK(!vc_write_private_file(first.text, "", 0) && errno == EEXIST);
    CHECK(!vc_move_to_new_name(second.text, first.text) && errno == EEXIST);
    const vc_file_info moved = vc_inspect_file(second.text);
    CHECK(moved.kind == VC_REGULAR_FILE && moved.size == 2 && moved.is_own);
    CHECK(!vc_is_same_file(first.text, &moved));
    CHECK(vc_move_file(second.text, first.text) && vc_is_same_file(first.text, &moved));

    char **names = vc_list_folder(root);
    CHECK(names && names[0] && strcmp(names[0], "h\xc3\xb6he") == 0 && !names[1]);
    free(names);
}

static void check_offsets(void) {
    const int64_t far = (int64_t)5 << 30;
    char bytes[8] = "";
    int64_t size = 0;
    FILE *file = vc_open_temporary_file(root);
    CHECK(file && vc_write_at(file, 2, "abc", 3) && vc_tell(file) == 0);
    CHECK(vc_read_at(file, 3, bytes, sizeof bytes) == 2 && strcmp(bytes, "bc") == 0);
    CHECK(vc_read_at(file, far, bytes, 1) == 0 && vc_seek(file, far) && vc_tell(file) == far);
    CHECK(fclose(file) == 0 && !vc_open_regular_file(root, &size));
}

static bool is_abandoned(const char *path) {
    const vc_file_lock lock = vc_take_abandoned_lock(path);
    vc_release_file_lock(lock);
    return lock.is_held;
}

static void check_lock_files(void) {
    const test_path path = path_of("lock");
    CHECK(!is_abandoned(path.text));
    const vc_file_lock lock = vc_create_lock_file(path.text);
    CHECK(!is_abandoned(path.text));
    vc_release_file_lock(lock);
    CHECK(is_abandoned(path.text) == lock.is_held);
}

static void note_character_bytes(void *bytes) { *(size_t *)bytes = MB_CUR_MAX; }

/* C.UTF-8 is the only other locale that most machines have. It differs in MB_CUR_MAX. */
static void check_locale(void) {
    if (!setlocale(LC_ALL, "C.UTF-8")) {
        return;
    }
    {
        VC_USE_C_LOCALE;
        size_t elsewhere = 0;
        vc_thread other = {.run = note_character_bytes, .argument = &elsewhere};
        CHECK(vc_start_thread(&other));
        vc_join_thread(&other);
        CHECK(vc_strtod("1.5", NULL) == 1.5 && MB_CUR_MAX == 1 && elsewhere > 1);
    }
    CHECK(MB_CUR_MAX > 1);
}

static void check_timed_wait(void) {
    vc_mutex mutex = {0};
    vc_condition never;
    vc_init_condition(&never);
    vc_lock(&mutex);
    const double start = vc_now();
    while (vc_wait_at_most(&never, &mutex, 0.02)) {
    }
    CHECK(vc_now() - start > 0.019);
    vc_unlock(&mutex);
    vc_destroy_condition(&never);
}

int main(void) {
    CHECK(vc_make_unique_folder(root));
    check_moves();
    check_offsets();
    check_lock_files();
    check_locale();
    check_timed_wait();
    vc_remove_tree(root);
    CHECK(vc_inspect_entry(root).kind == VC_NO_FILE);
    return 0;
}
