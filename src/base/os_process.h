/* Running other programs, surviving crashes, and being interrupted. */
#ifndef VC_BASE_OS_PROCESS_H
#define VC_BASE_OS_PROCESS_H

#include "base/os_files.h"

/* Other programs. They are started with an argument vector, and never through a shell. */

/* The path of the program that this process runs. */
bool vc_own_program(char path[VC_PATH_SIZE]);

/* Looks on the PATH, unless the name has a slash. */
bool vc_find_program(const char *name, char path[VC_PATH_SIZE]);

/* Receives what a program has printed. While it prints nothing, this is called with a size of 0
 * about 20 times a second. Returning false kills the program and all its children. */
typedef bool vc_listener(void *user, const char *text, size_t size);

/* Runs arguments[0], a path, and waits for its end. The program gets no input, keeps its temporary
 * files in `folder`, and prints its messages in English. False, with errno set, if it cannot
 * start. */
bool vc_run_program(const char *const *arguments, const char *folder, vc_listener *listen,
                    void *user, bool *has_succeeded);

/* Crashes, such as those of a user's rule */

typedef struct vc_escape vc_escape;

/* Returns what `work` returns, or false if the work passes `escape` to vc_take_escape. That jumps
 * out of any depth of calls, and also out of a vc_crash_handler. */
bool vc_call_with_escape(bool (*work)(vc_escape *escape, void *argument), void *argument);
_Noreturn void vc_take_escape(vc_escape *escape);

/* Runs in a signal handler, on the thread that crashed. If it returns rather than escapes, the
 * crash is handled as it would have been without it. */
typedef void vc_crash_handler(int crash);

/* From now on, crashes of the calling thread go to `handler`, which must always be the same. Only
 * a thread's first call costs anything. */
void vc_catch_crashes(vc_crash_handler *handler);

/* Such as "Segmentation fault". */
const char *vc_crash_name(int crash);

/* Interrupts. These change the whole process, so they are for the command and not for a library. */

/* From now on, Ctrl-C, a request to terminate or a hangup only stores its signal's number in
 * *interrupted. If a second one comes and the process still does not end, another thread calls
 * `clean_up` and then ends it. A closed pipe or a limit on file size becomes a failed write. Calls
 * after the first do nothing. */
void vc_catch_interrupts(volatile int *interrupted, void (*clean_up)(void));

/* Ends the process as that signal would have, had it not been caught. */
void vc_end_by_signal(int number);

#endif
