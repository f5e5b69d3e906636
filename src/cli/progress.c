/* A fit as its user sees it: a line of progress, and Ctrl-C. */
#include "cli.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
#define REDRAW_SECONDS 0.1

/* After this long, an exact kernel fit is told of the approximate one. */
#define LONG_FIT_SECONDS 30.0

typedef struct progress_line {
    double started, drawn;
    bool on_terminal, suggests_landmarks;
} progress_line_t;

static lc_cancel_t *interrupt;

static void on_interrupt(int number)
{
    (void)number;
    lc_cancel_request(interrupt);
    alarm(1);
}

/* One long call into LAPACK cannot be cancelled. By now Ctrl-C has its default action again. */
static void on_alarm(int number)
{
    (void)number;
    raise(SIGINT);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool could_use_landmarks(const lc_params_t *params)
{
    return option_is(params, "landmarks", "none") && !option_is(params, "kernel", "linear") &&
           !option_is(params, "kernel", "sigmoid");
}

static int32_t draw(void *user, double fraction, int64_t iteration, double objective, double gap)
{
    progress_line_t *line = user;
    if (line->suggests_landmarks && now() > line->started + LONG_FIT_SECONDS) {
        line->suggests_landmarks = false;
        fputs(line->on_terminal ? ERASE_LINE : "", stderr);
        say("note: this exact fit takes time that grows with the square of the rows; "
            "--landmarks 2000 would fit an approximate model in linear time");
    }
    if (!line->on_terminal || now() < line->drawn + REDRAW_SECONDS)
        return 0;
    line->drawn = now();
    fprintf(stderr, ERASE_LINE "%3.0f%%  %.1f s", 100 * fraction, line->drawn - line->started);
    if (!isnan(objective))
        fprintf(stderr, "  iteration %" PRId64 "  objective %.8g", iteration, objective);
    if (!isnan(gap))
        fprintf(stderr, "  gap %.1e", gap);
    return 0;
}

lc_status_t fit_in_view(call_t *call, lc_status_t (*fit)(call_t *call), double *seconds)
{
    lc_status_t status = lc_cancel_new(&interrupt, &call->error);
    if (status != LC_OK)
        return status;
    progress_line_t line = {now(), 0, isatty(STDERR_FILENO), could_use_landmarks(call->params)};
    line.drawn = line.started;
    lc_params_borrow_cancel(call->params, interrupt);
    if (!call->flags[FLAG_QUIET])
        lc_params_set_progress(call->params, draw, &line);

    /* A second Ctrl-C finds the default action again. The first must not fail a stream's read. */
    struct sigaction action = {.sa_handler = on_interrupt,
                               .sa_flags = (int)SA_RESETHAND | SA_RESTART},
                     before;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, nullptr);
    sigaction(SIGINT, &action, &before);
    status = fit(call);
    sigaction(SIGINT, &before, nullptr);
    alarm(0);
    lc_params_set_progress(call->params, nullptr, nullptr);
    lc_params_borrow_cancel(call->params, nullptr);
    lc_cancel_free(interrupt);

    *seconds = now() - line.started;
    if (line.drawn > line.started)
        fputs(ERASE_LINE, stderr);
    if (status == LC_ERROR_CANCELLED) {
        /* Dying of the signal tells a calling script to stop too. */
        say("%s; no model was written", lc_error_message(call->error));
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    return status;
}
