/* The monotonic clock. */
#pragma once

/* Seconds since an arbitrary origin. Never decreases. */
double lc_get_monotonic_time(void);
