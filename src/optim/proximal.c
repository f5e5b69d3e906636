/* The step of a proximal quasi-Newton method (Lee, Sun and Saunders 2014): the minimum of the L1
 * term plus a quadratic model of the rest.
 *
 * The model is the objective's curvature, corrected by the L-BFGS pairs. It covers only the
 * variables that are not zero, have recently moved, or violate optimality. Coordinate descent finds
 * out which of them are zero, and conjugate gradients, which correlated columns slow far less, move
 * the others.
 *
 * It works on centred columns, where each intercept is independent of the weights. */
#include "optim/descent.h"
#include "simd/simd.h"

/* The cost of moving one variable, and of each value that this touches. */
static constexpr double UPDATE_FLOPS = 1000.0;
static constexpr double VALUE_FLOPS = 16.0;

/* The model is solved until a round gains less than this fraction of the total gain, or its budget
 * is spent. */
static constexpr double MIN_GAIN_FRACTION = 0.01;
static constexpr int MAX_ROUNDS = 30;
static constexpr int EPOCHS_PER_ROUND = 2;
static constexpr int PRODUCTS_PER_ROUND = 12;

/* A pair is used if the model's curvature along it is not lost in rounding error. */
static constexpr double MIN_CURVATURE_RATIO = 1e-10;

/* The model's matrix times a vector, in parts from which any one element is quickly read. */
typedef struct image {
    double *blocks; /* outputs x order */
    double terms[2 * LC_LBFGS_MAX_HISTORY];
} image_t;

struct lc_variable {
    int64_t index, slot; /* in x, and in an image */
    int64_t first_slot;  /* of its output */
    double l1, start, value, gradient, pivot;
    double residual, search, product; /* of conjugate gradients */
};

typedef struct lc_variable variable_t;

typedef struct model {
    const lc_descent_t *descent;
    const lc_curvature_t *curvature;
    const lc_simd_t *simd;
    variable_t *variables, *end;
    int64_t first_output, output_count; /* those that it covers */
    double work;                        /* the arithmetic that is left to spend */
    double scale;                       /* of the curvature */
    int rank; /* the matrix is that, plus the sum of sign x term x term', with signs +, -, +, ... */
    int stride;
    double *terms; /* variables x stride */
    image_t moved, trial;
} model_t;

static double *get_terms(const model_t *model, const variable_t *variable)
{
    return model->terms + (variable - model->variables) * model->stride;
}

static void clear_image(const model_t *model, image_t *image)
{
    LC_ZERO(image->blocks + model->first_output * model->curvature->order,
            model->output_count * model->curvature->order);
    LC_ZERO(image->terms, model->stride);
}

/* Adds `amount` of one variable to the vector whose image this is. */
static void add_to_image(model_t *model, image_t *image, const variable_t *variable, double amount)
{
    const lc_curvature_t *curvature = model->curvature;
    model->work -= UPDATE_FLOPS +
                   VALUE_FLOPS * (double)(model->rank + (curvature->blocks ? curvature->order : 0));
    if (curvature->blocks)
        model->simd->add_row(curvature->blocks + variable->slot * curvature->order, nullptr,
                             curvature->order, amount, image->blocks + variable->first_slot, 1);
    else
        image->blocks[variable->slot] += amount * curvature->pivots[variable->index];
    const double *terms = get_terms(model, variable);
    for (int i = 0; i < model->rank; i += 2) {
        image->terms[i] += amount * terms[i];
        image->terms[i + 1] -= amount * terms[i + 1];
    }
}

static double get_image_element(const model_t *model, const image_t *image,
                                const variable_t *variable)
{
    const double *terms = get_terms(model, variable);
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int i = 0; i < model->rank; i++)
        sum += terms[i] * image->terms[i];
    return model->scale * image->blocks[variable->slot] + sum;
}

static int64_t get_intercept_index(const model_t *model, int64_t index)
{
    const int64_t output_count = model->curvature->output_count;
    return model->descent->size - output_count + index % output_count;
}

static double get_centred_gradient(const model_t *model, const double *gradient, int64_t index)
{
    return gradient[index] -
           model->curvature->centres[index] * gradient[get_intercept_index(model, index)];
}

static void choose_variables(model_t *model, const lc_lbfgs_t *lbfgs)
{
    const lc_descent_t *descent = model->descent;
    const lc_curvature_t *curvature = model->curvature;
    const int64_t order = curvature->order, output_count = curvature->output_count;
    const double *intercepts = descent->gradient + descent->size - output_count;
    for (int64_t k = model->first_output; k < model->first_output + model->output_count; k++)
        for (int64_t j = 0; j < order; j++) {
            const int64_t index = j * output_count + k;
            const double l1 = j + 1 < order ? descent->objective->l1_weight : 0,
                         x = descent->x[index];
            const double gradient =
                descent->gradient[index] - curvature->centres[index] * intercepts[k];
            bool chosen = x != 0 || fabs(gradient) >= l1;
            for (int i = 0; !chosen && i < lbfgs->count; i++)
                chosen = lbfgs->pairs[i].step[index] != 0;
            if (chosen)
                *model->end++ = (variable_t){index,     k * order + j,
                                             k * order, l1,
                                             x,         x,
                                             gradient,  .pivot = curvature->pivots[index]};
        }
}

/* Leaves a pair's step, centred, as the variables' search direction and the matrix times it as
 * their product. Returns the curvature along it. An output's intercept comes after its weights. */
static double compute_curvature(model_t *model, const double *step)
{
    clear_image(model, &model->trial);
    double shift = 0, curvature = 0;
    for (variable_t *variable = model->variables; variable < model->end; variable++) {
        const bool intercept = variable->l1 == 0;
        variable->search = step[variable->index] + (intercept ? shift : 0);
        shift =
            intercept ? 0 : shift + model->curvature->centres[variable->index] * variable->search;
        if (variable->search != 0)
            add_to_image(model, &model->trial, variable, variable->search);
    }
    for (variable_t *variable = model->variables; variable < model->end; variable++) {
        variable->product = get_image_element(model, &model->trial, variable);
        curvature += variable->search * variable->product;
    }
    return curvature;
}

/* The curvature that a pair measured, in this model's outputs. */
static double get_measured_curvature(const model_t *model, const struct lc_lbfgs_pair *pair)
{
    double curvature = 0;
    for (const variable_t *variable = model->variables; variable < model->end; variable++)
        curvature += pair->step[variable->index] * pair->change[variable->index];
    return curvature;
}

/* A diagonal leaves out how the columns add up, so it is raised to agree with the newest pair. */
static void scale_diagonal(model_t *model, const struct lc_lbfgs_pair *newest)
{
    const double scale =
        get_measured_curvature(model, newest) / compute_curvature(model, newest->step);
    model->scale = isnormal(scale) ? fmax(scale, 1) : 1;
    for (variable_t *variable = model->variables; variable < model->end; variable++)
        variable->pivot *= model->scale;
}

/* BFGS adds y y' / s'y and takes away B s s' B / s'B s. */
static void apply_bfgs_update(model_t *model, const struct lc_lbfgs_pair *pair)
{
    const double measured = get_measured_curvature(model, pair),
                 modelled = compute_curvature(model, pair->step);
    if (!(modelled > MIN_CURVATURE_RATIO * measured && measured > MIN_CURVATURE_RATIO * modelled &&
          fmin(measured, modelled) >= DBL_MIN))
        return;
    const double roots[] = {1 / sqrt(measured), 1 / sqrt(modelled)};
    for (variable_t *variable = model->variables; variable < model->end; variable++) {
        double *terms = get_terms(model, variable) + model->rank;
        terms[0] = get_centred_gradient(model, pair->change, variable->index) * roots[0];
        terms[1] = variable->product * roots[1];
        variable->pivot = fmax(variable->pivot + terms[0] * terms[0] - terms[1] * terms[1],
                               MIN_CURVATURE_RATIO * variable->pivot);
    }
    model->rank += 2;
}

/* Each of these two returns what it gained. */
static double run_cd_epoch(model_t *model)
{
    double gain = 0;
    for (variable_t *variable = model->variables; variable < model->end; variable++) {
        const double slope = variable->gradient + get_image_element(model, &model->moved, variable),
                     before = variable->value;
        const double pulled = variable->pivot * before - slope;
        variable->value = fabs(pulled) > variable->l1
                              ? (pulled - copysign(variable->l1, pulled)) / variable->pivot
                              : 0;
        const double change = variable->value - before;
        if (change == 0)
            continue;
        add_to_image(model, &model->moved, variable, change);
        gain += variable->l1 * (fabs(before) - fabs(variable->value)) -
                change * (slope + variable->pivot * change / 2);
    }
    return gain;
}

static bool is_free(const variable_t *variable)
{
    return variable->value != 0 || variable->l1 == 0;
}

/* The next conjugate direction among the free variables. Returns their preconditioned residual's
 * square. */
static double compute_cg_direction(model_t *model, double norm_before)
{
    double norm = 0;
    for (variable_t *variable = model->variables; variable < model->end; variable++) {
        variable->residual =
            is_free(variable)
                ? -(variable->gradient + get_image_element(model, &model->moved, variable) +
                    copysign(variable->l1, variable->value))
                : 0;
        norm += variable->residual * variable->residual / variable->pivot;
    }
    clear_image(model, &model->trial);
    for (variable_t *variable = model->variables; variable < model->end; variable++) {
        variable->search = variable->residual / variable->pivot +
                           (norm_before > 0 ? norm / norm_before * variable->search : 0);
        if (variable->search != 0)
            add_to_image(model, &model->trial, variable, variable->search);
    }
    return norm;
}

/* A variable that reaches zero stays there, and the directions start again. */
static double run_cg(model_t *model)
{
    double gain = 0, norm = 0;
    for (int i = 0; i < PRODUCTS_PER_ROUND; i++) {
        norm = compute_cg_direction(model, norm);
        double curvature = 0, step = INFINITY;
        variable_t *blocking = nullptr;
        for (variable_t *variable = model->variables; variable < model->end; variable++) {
            curvature += variable->search * get_image_element(model, &model->trial, variable);
            if (variable->l1 > 0 && variable->value * variable->search < 0 &&
                -variable->value / variable->search < step) {
                step = -variable->value / variable->search;
                blocking = variable;
            }
        }
        if (!(norm > 0 && curvature > 0))
            break;
        blocking = step < norm / curvature ? blocking : nullptr;
        step = fmin(step, norm / curvature);
        for (variable_t *variable = model->variables; variable < model->end; variable++)
            variable->value = variable == blocking ? 0 : variable->value + step * variable->search;
        const int64_t order = model->curvature->order, first = model->first_output * order;
        model->simd->add_row(model->trial.blocks + first, nullptr, model->output_count * order,
                             step, model->moved.blocks + first, 1);
        model->simd->add_row(model->trial.terms, nullptr, model->rank, step, model->moved.terms, 1);
        gain += step * (norm - step * curvature / 2);
        norm = blocking ? 0 : norm;
    }
    return gain;
}

static void solve_model(model_t *model)
{
    const lc_context_t *context = model->descent->context;
    clear_image(model, &model->moved);
    double total = 0, gain = INFINITY;
    for (int round = 0; round < MAX_ROUNDS && gain > MIN_GAIN_FRACTION * total; round++) {
        gain = round > 0 ? run_cg(model) : 0;
        for (int i = 0; i < EPOCHS_PER_ROUND; i++)
            gain += run_cd_epoch(model);
        total += gain;
        if ((round > 0 && model->work < 0) || lc_is_cancelled(context) ||
            lc_is_deadline_exceeded(context))
            break;
    }
}

void lc_proximal_init(lc_proximal_t *proximal, int history, int64_t size, lc_arena_t *arena)
{
    *proximal =
        (lc_proximal_t){lc_arena_allocate_uninitialized(arena, size, sizeof(variable_t)),
                        lc_arena_allocate_uninitialized(arena, size * 2 * history, sizeof(double))};
}

int lc_count_proximal_vectors(int history)
{
    return (int)(sizeof(variable_t) / sizeof(double)) + 2 * history;
}

typedef struct step {
    const lc_proximal_t *proximal;
    const lc_lbfgs_t *lbfgs;
    const lc_descent_t *descent;
    int64_t parts;
} step_t;

static void solve_part(void *closure, int64_t part, int worker)
{
    (void)worker;
    const step_t *step = closure;
    const lc_descent_t *descent = step->descent;
    const lc_curvature_t *curvature = descent->objective->curvature;
    const lc_lbfgs_t *lbfgs = step->lbfgs;
    variable_t *variables = step->proximal->variables + part * curvature->order;
    model_t model = {.descent = descent,
                     .curvature = curvature,
                     .simd = lc_simd(),
                     .variables = variables,
                     .end = variables,
                     .first_output = part,
                     .output_count = curvature->output_count / step->parts,
                     .scale = 1,
                     .stride = 2 * lbfgs->count,
                     .terms = step->proximal->terms + part * curvature->order * 2 * lbfgs->count,
                     .moved.blocks = descent->other_x,
                     .trial.blocks = descent->other_gradient};
    choose_variables(&model, lbfgs);
    if (lbfgs->count > 0 && !curvature->blocks)
        scale_diagonal(&model, &lbfgs->pairs[lbfgs->count - 1]);
    for (int i = 0; i < lbfgs->count; i++)
        apply_bfgs_update(&model, &lbfgs->pairs[i]);
    model.work = curvature->budget / (double)step->parts;
    solve_model(&model);
    for (const variable_t *variable = model.variables; variable < model.end; variable++) {
        const double change = variable->value - variable->start;
        descent->direction[variable->index] += change;
        descent->direction[get_intercept_index(&model, variable->index)] -=
            curvature->centres[variable->index] * change;
    }
}

void lc_compute_proximal_direction(const lc_proximal_t *proximal, const lc_lbfgs_t *lbfgs,
                                   lc_descent_t *descent)
{
    const lc_curvature_t *curvature = descent->objective->curvature;
    step_t step = {proximal, lbfgs, descent, curvature->coupled ? 1 : curvature->output_count};
    LC_ZERO(descent->direction, descent->size);
    lc_parallel_for(
        descent->context,
        (int)lc_min(step.parts, lc_get_thread_count(descent->context, curvature->budget)),
        step.parts, solve_part, &step);
}
