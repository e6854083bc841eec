/* Vicinal: computations in which each cell depends on its neighbors.
 * This is the one header that programs include. */
#ifndef VICINAL_VICINAL_H
#define VICINAL_VICINAL_H

#include <vicinal/call.h>
#include <vicinal/classes.h>
#include <vicinal/context.h>
#include <vicinal/contours.h>
#include <vicinal/edges.h>
#include <vicinal/focal.h>
#include <vicinal/grains.h>
#include <vicinal/habitat.h>
#include <vicinal/io.h>
#include <vicinal/objects.h>
#include <vicinal/rule.h>
#include <vicinal/ruler.h>
#include <vicinal/signal.h>
#include <vicinal/system.h>
#include <vicinal/values.h>
#include <vicinal/view.h>
#include <vicinal/window.h>

#endif
