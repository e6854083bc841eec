/* Naming the metadata of the input that still applies, and that the output's format cannot hold. */
#ifndef VC_FILES_OUTPUT_LOSSES_H
#define VC_FILES_OUTPUT_LOSSES_H
#include "files/format.h"

void io_note_losses(const io_writer *writer, io_note *note);

#endif
