/* The "C" locale for one thread. */
#include "base/os.h"

#include <locale.h>
#include <stdlib.h>

vc_locale vc_enter_c_locale(void) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return (vc_locale){plain, plain ? uselocale(plain) : NULL};
}

void vc_restore_locale(const vc_locale *locale) {
    if (locale->entered) {
        uselocale(locale->earlier);
        freelocale(locale->entered);
    }
}

double vc_strtod(const char *text, char **end) {
    VC_USE_C_LOCALE;
    return strtod(text, end);
}
