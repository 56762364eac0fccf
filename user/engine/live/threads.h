/* Finds threads whose exits were lost, which the model would keep as long as their process. */
#pragma once

#include "capture/capture.h"
#include "model/mirror.h"

void threads_end_vanished(struct capture *capture, const struct model *mirror, uint32_t pid);
