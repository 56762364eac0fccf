#include "engine/report/formats.h"

const struct format *const formats[] = { &text_format,   &json_format,  &csv_format,
					 &folded_format, &pprof_format, &chrome_format,
					 &prom_format,   &html_format,  NULL };
