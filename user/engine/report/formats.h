/* Every format and export. */
#pragma once

#include "format/format.h"

extern const struct format folded_format, pprof_format, chrome_format, prom_format;
/* The default comes first, and NULL last. */
extern const struct format *const formats[];
