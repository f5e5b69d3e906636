/* CBLAS and LAPACKE, with each routine that the library uses redefined to pass through the gate of
 * linalg/blas.h. Include this instead of their headers. A test checks that no routine is missing.
 */
#pragma once

#include "linalg/blas.h"

#include <cblas.h>
#include <lapacke.h>

/* Auxiliary routines that LAPACKE does not wrap. Fortran passes the length of `uplo` last. */
void dlaed2_(lapack_int *k, const lapack_int *n, const lapack_int *n1, double *d, double *q,
             const lapack_int *ldq, lapack_int *indxq, double *rho, double *z, double *dlambda,
             double *w, double *q2, lapack_int *indx, lapack_int *indxc, lapack_int *indxp,
             lapack_int *coltyp, lapack_int *info);
void dlaed4_(const lapack_int *n, const lapack_int *i, const double *d, const double *z,
             double *delta, const double *rho, double *dlam, lapack_int *info);
void dlamrg_(const lapack_int *n1, const lapack_int *n2, const double *a, const lapack_int *dtrd1,
             const lapack_int *dtrd2, lapack_int *index);
void dlasyf_(const char *uplo, const lapack_int *n, const lapack_int *nb, lapack_int *kb, double *a,
             const lapack_int *lda, lapack_int *ipiv, double *w, const lapack_int *ldw,
             lapack_int *info, size_t uplo_length);
void dlatrd_(const char *uplo, const lapack_int *n, const lapack_int *nb, double *a,
             const lapack_int *lda, double *e, double *tau, double *w, const lapack_int *ldw,
             size_t uplo_length);

static inline lapack_int lc_blas_leave_with_info(lapack_int info)
{
    lc_blas_leave();
    return info;
}

static inline double lc_blas_leave_with_real(double value)
{
    lc_blas_leave();
    return value;
}

#define LC_GATED(call) (lc_blas_enter(), (call), lc_blas_leave())
#define LC_GATED_INFO(call) (lc_blas_enter(), lc_blas_leave_with_info(call))
#define LC_GATED_REAL(call) (lc_blas_enter(), lc_blas_leave_with_real(call))

#define cblas_dgemm(...) LC_GATED(cblas_dgemm(__VA_ARGS__))
#define cblas_dgemv(...) LC_GATED(cblas_dgemv(__VA_ARGS__))
#define cblas_dsyr2k(...) LC_GATED(cblas_dsyr2k(__VA_ARGS__))
#define cblas_dsyrk(...) LC_GATED(cblas_dsyrk(__VA_ARGS__))
#define cblas_dtrmm(...) LC_GATED(cblas_dtrmm(__VA_ARGS__))
#define cblas_dtrsm(...) LC_GATED(cblas_dtrsm(__VA_ARGS__))
#define cblas_dtrsv(...) LC_GATED(cblas_dtrsv(__VA_ARGS__))
#define cblas_sgemm(...) LC_GATED(cblas_sgemm(__VA_ARGS__))
#define cblas_sgemv(...) LC_GATED(cblas_sgemv(__VA_ARGS__))
#define cblas_ssyrk(...) LC_GATED(cblas_ssyrk(__VA_ARGS__))
#define cblas_strsm(...) LC_GATED(cblas_strsm(__VA_ARGS__))

#define LAPACKE_dlansy_work(...) LC_GATED_REAL(LAPACKE_dlansy_work(__VA_ARGS__))
#define LAPACKE_dlarfb_work(...) LC_GATED_INFO(LAPACKE_dlarfb_work(__VA_ARGS__))
#define LAPACKE_dlarft_work(...) LC_GATED_INFO(LAPACKE_dlarft_work(__VA_ARGS__))
#define LAPACKE_dpotrf_work(...) LC_GATED_INFO(LAPACKE_dpotrf_work(__VA_ARGS__))
#define LAPACKE_dstedc_work(...) LC_GATED_INFO(LAPACKE_dstedc_work(__VA_ARGS__))
#define LAPACKE_dsycon_work(...) LC_GATED_INFO(LAPACKE_dsycon_work(__VA_ARGS__))
#define LAPACKE_dsyevd_work(...) LC_GATED_INFO(LAPACKE_dsyevd_work(__VA_ARGS__))
#define LAPACKE_dsytrd_work(...) LC_GATED_INFO(LAPACKE_dsytrd_work(__VA_ARGS__))
#define LAPACKE_dsytrf_work(...) LC_GATED_INFO(LAPACKE_dsytrf_work(__VA_ARGS__))
#define LAPACKE_dsytrs_work(...) LC_GATED_INFO(LAPACKE_dsytrs_work(__VA_ARGS__))

#define dlaed2_(...) LC_GATED(dlaed2_(__VA_ARGS__))
#define dlaed4_(...) LC_GATED(dlaed4_(__VA_ARGS__))
#define dlamrg_(...) LC_GATED(dlamrg_(__VA_ARGS__))
#define dlasyf_(...) LC_GATED(dlasyf_(__VA_ARGS__))
#define dlatrd_(...) LC_GATED(dlatrd_(__VA_ARGS__))
