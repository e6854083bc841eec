/* The floating-point mode in which the library works.
 *
 * The calling thread may flush subnormals to zero, as it does once any library built with fast math
 * is loaded. It may also round another way, or trap exceptions. So each public function that does
 * floating-point arithmetic begins with VC_USE_DEFAULT_FLOAT_MODE. The pool's threads are started
 * within such a function, and inherit the default mode. */
#ifndef VC_BASE_FLOAT_MODE_H
#define VC_BASE_FLOAT_MODE_H

#include "base/portable.h"

typedef struct vc_float_mode {
    uint64_t control;     /* MXCSR, or FPCR */
    uint16_t x87_control; /* glibc's printf and strtod round by this on x86 */
} vc_float_mode;

/* Sets the default mode, and gives the one that the thread had. */
VC_EXTERN vc_float_mode vc_enter_default_float_mode(void);
VC_EXTERN void vc_restore_float_mode(const vc_float_mode *mode);

/* Sets the default mode until the enclosing block is left, by whichever return. */
#define VC_USE_DEFAULT_FLOAT_MODE                                                                  \
    const vc_float_mode callers_float_mode                                                         \
        __attribute__((cleanup(vc_restore_float_mode), unused)) = vc_enter_default_float_mode()

#endif
