/* The two probability laws that the statistics need. */
#pragma once

#include <stdint.h>

/* The t that holds 95% of Student's distribution between -t and t. @freedom is at least 1. */
double student_t_95(uint64_t freedom);

/*
 * The chance that two samples of these sizes from one distribution lie @distance apart or more.
 * It is exact up to 10,000 values in each, as SciPy's ks_2samp is, unless it is below 1e-30.
 */
double kolmogorov_smirnov_p(uint64_t first, uint64_t second, double distance);
