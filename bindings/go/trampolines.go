package linclass

/*
#include <linclass.h>

// The library's `user` pointer carries a cgo.Handle, which Go may hold only as an integer. These
// definitions cannot share a file with the exported functions that they call.

int32_t linclassProgress(uintptr_t, double, int64_t, double, double);
int32_t linclassKernel(uintptr_t, double *, int64_t, double *, int64_t, int64_t, double *);
int32_t linclassSum(uintptr_t, double *, int64_t);
int32_t linclassDecode(uintptr_t, int64_t, double *, int32_t *);
int32_t linclassDescribe(uintptr_t, int64_t, int32_t, lc_features_t *);

static int32_t progress(void *user, double fraction, int64_t iteration, double objective, double gap)
{
	return linclassProgress((uintptr_t)user, fraction, iteration, objective, gap);
}

static int32_t kernel(void *user, const double *a, int64_t a_rows, const double *b, int64_t b_rows,
                      int64_t columns, double *out)
{
	return linclassKernel((uintptr_t)user, (double *)a, a_rows, (double *)b, b_rows, columns, out);
}

static int32_t sum(void *user, double *values, int64_t count)
{
	return linclassSum((uintptr_t)user, values, count);
}

static int32_t decode(void *user, int64_t example, const double *weights, int32_t *wrong)
{
	return linclassDecode((uintptr_t)user, example, (double *)weights, wrong);
}

static int32_t describe(void *user, int64_t example, int32_t truth, lc_features_t *phi)
{
	return linclassDescribe((uintptr_t)user, example, truth, phi);
}

static void set_progress(lc_params_t *params, uintptr_t user)
{
	lc_params_set_progress(params, progress, (void *)user);
}

static void set_kernel(lc_params_t *params, uintptr_t user)
{
	lc_params_set_kernel(params, kernel, (void *)user);
}

static lc_status_t set_workers(lc_params_t *params, int32_t rank, int32_t size, uintptr_t user,
                               lc_error_t **error)
{
	return lc_params_set_workers(params, rank, size, sum, (void *)user, error);
}

static lc_status_t bind_kernel(lc_model_t *model, uintptr_t user, lc_error_t **error)
{
	return lc_model_set_kernel(model, kernel, (void *)user, error);
}

static lc_status_t abort_workers(int32_t rank, int32_t size, uintptr_t user, lc_status_t status,
                                 const char *message, lc_error_t **error)
{
	return lc_workers_abort(rank, size, sum, (void *)user, status, message, error);
}

static lc_status_t fit_structured(const lc_model_t *earlier, int64_t examples, int64_t features,
                                  uintptr_t user, const lc_params_t *params, lc_model_t **model,
                                  lc_error_t **error)
{
	return lc_fit_structured(earlier, examples, features, decode, describe, (void *)user, params,
	                         model, error);
}
*/
import "C"

// attach gives the library the progress and kernel callbacks, where there are any.
func (c *callbacks) attach(params *C.lc_params_t) {
	if c.progress != nil {
		C.set_progress(params, C.uintptr_t(c.user))
	}
	if c.kernel != nil {
		C.set_kernel(params, C.uintptr_t(c.user))
	}
}

func (c *callbacks) setWorkers(params *C.lc_params_t, workers *Workers, e errorOut) C.lc_status_t {
	return C.set_workers(params, narrow(workers.Rank), narrow(workers.Size), C.uintptr_t(c.user), e)
}

func (c *callbacks) abortWorkers(workers *Workers, status Status, message string, e errorOut) C.lc_status_t {
	return C.abort_workers(narrow(workers.Rank), narrow(workers.Size), C.uintptr_t(c.user),
		C.lc_status_t(status), first[C.char]([]byte(message+"\x00")), e)
}

func (c *callbacks) bindKernel(model *C.lc_model_t, e errorOut) C.lc_status_t {
	return C.bind_kernel(model, C.uintptr_t(c.user), e)
}

func (c *callbacks) fitStructured(earlier *C.lc_model_t, params *C.lc_params_t, model **C.lc_model_t, e errorOut) C.lc_status_t {
	return C.fit_structured(earlier, widen(c.structure.Examples), widen(c.structure.Features),
		C.uintptr_t(c.user), params, model, e)
}
