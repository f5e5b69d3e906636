/* The algorithms of plan.h.
 *
 * Each improves the solver's weights, for about `budget` iterations, and leaves a result that
 * describes them. One that lacks the memory may change neither. */
#pragma once

#include "train/linear/solver.h"

lc_status_t lc_init_from_subsample(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_dual_cd(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_row_space_lbfgs(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_lbfgs(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_newton(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_solve_on_gram_factor(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_proximal_lbfgs(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_working_set(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_solve_in_span(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_multipliers(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_exact_newton(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_continuation(lc_linear_solver_t *solver, double budget, lc_error_t **error);
lc_status_t lc_run_gradient_descent(lc_linear_solver_t *solver, double budget, lc_error_t **error);

/* Their memory, for the planner. In row space, that is beside vectors of lc_get_row_space_size. */
int64_t lc_get_row_space_size(const lc_risk_t *risk);
double lc_get_row_space_bytes(const lc_risk_t *risk);
double lc_get_span_bytes(const lc_risk_t *risk);
double lc_get_gram_bytes(const lc_risk_t *risk);
