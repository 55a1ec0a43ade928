/* Process-wide setup of OpenBLAS. linalg.h has the routines. */
#pragma once

#include "util/error.h"

/* Makes the extension's private OpenBLAS single-threaded, as kfold's workers call it concurrently.
 * A shared BLAS belongs to the host and is not changed. */
void blas_init();

/* Must succeed before any routine is called that works on a matrix. */
bool blas_prepare(Error *error);
