/* Checks the files of a command before it starts work, and saves its model. */
#include "cli.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr int MAX_SYMLINK_DEPTH = 40;

/* What all paths of one file have in common. A zeroed one matches no file. */
typedef struct file_identity {
    struct stat status;      /* of the file, or of its directory if it does not exist yet */
    char name[NAME_MAX + 1]; /* empty if the file exists */
} file_identity_t;

/* Follows the symbolic links of the last component, including a dangling one. */
static void resolve_links(const char *path, char resolved[PATH_MAX])
{
    snprintf(resolved, PATH_MAX, "%s", path);
    for (int depth = 0; depth < MAX_SYMLINK_DEPTH; depth++) {
        char target[PATH_MAX] = "";
        if (readlink(resolved, target, sizeof target - 1) < 0)
            return;
        const char *slash = *target == '/' ? nullptr : strrchr(resolved, '/');
        const size_t offset = slash ? (size_t)(slash + 1 - resolved) : 0;
        snprintf(resolved + offset, PATH_MAX - offset, "%s", target);
    }
}

static file_identity_t identify_path(const char *path)
{
    file_identity_t identity = {};
    if (!path || stat(path, &identity.status) == 0)
        return identity;
    char resolved[PATH_MAX];
    resolve_links(path, resolved);
    const char *slash = strrchr(resolved, '/');
    snprintf(identity.name, sizeof identity.name, "%.*s", NAME_MAX, slash ? slash + 1 : resolved);
    return stat(dirname(resolved), &identity.status) == 0 ? identity : (file_identity_t){};
}

static file_identity_t identify_descriptor(int descriptor)
{
    file_identity_t identity = {};
    return fstat(descriptor, &identity.status) == 0 ? identity : (file_identity_t){};
}

static bool is_standard_input(const char *path)
{
    return path && strcmp(path, "-") == 0;
}

static file_identity_t identify_input(const char *path)
{
    return is_standard_input(path) ? identify_descriptor(STDIN_FILENO) : identify_path(path);
}

static bool is_same_file(file_identity_t a, file_identity_t b)
{
    return a.status.st_mode != 0 && a.status.st_dev == b.status.st_dev &&
           a.status.st_ino == b.status.st_ino && strcmp(a.name, b.name) == 0;
}

/* A terminal, a socket or /dev/null can be both read and written without loss. */
static bool overwrites(file_identity_t output, file_identity_t other)
{
    return is_same_file(output, other) && (S_ISREG(output.status.st_mode) || *output.name);
}

/* The last inputs are the models of --warm-start and --continue, which -o may update. */
static constexpr int INITIAL_MODEL_COUNT = 2;

static int count_inputs(const call_t *call)
{
    return call->operand_count + call->setting_count + 1 + INITIAL_MODEL_COUNT;
}

/* Returns nullptr if the argument at `index` is absent, or is not a path. */
static const char *get_input_path(const call_t *call, int index)
{
    static constexpr flag_t flags[] = {FLAG_PROTOTYPES, FLAG_WARM_START, FLAG_CONTINUE};
    if (index < call->operand_count)
        return call->operands[index];
    index -= call->operand_count;
    if (index >= call->setting_count)
        return call->flags[flags[index - call->setting_count]];
    const struct setting *setting = &call->settings[index];
    return strcmp(setting->name, "labels") == 0 ? setting->value : nullptr;
}

/* Returns the path of the one among the first `input_count` inputs that is `output`, or nullptr. */
static const char *find_overwritten_input(const call_t *call, file_identity_t output,
                                          int input_count)
{
    for (int i = 0; i < input_count; i++)
        if (overwrites(output, identify_input(get_input_path(call, i))))
            return get_input_path(call, i);
    return nullptr;
}

/* The first reader of a pipe, or of the descriptor "-", leaves nothing for the second. */
static int check_streams_are_distinct(const call_t *call)
{
    for (int i = 0; i < count_inputs(call); i++) {
        const char *path = get_input_path(call, i);
        const file_identity_t input = identify_input(path);
        const bool is_pipe = S_ISFIFO(input.status.st_mode);
        for (int j = 0; (is_pipe || is_standard_input(path)) && j < i; j++) {
            const char *other = get_input_path(call, j);
            if (is_pipe ? is_same_file(input, identify_input(other)) : is_standard_input(other)) {
                say("'%s' and '%s' are one stream, which can be read only once", other, path);
                return EXIT_USAGE;
            }
        }
    }
    return 0;
}

static int check_standard_output(const call_t *call)
{
    const file_identity_t output = identify_descriptor(STDOUT_FILENO);
    const char *path = overwrites(output, identify_path(call->flags[FLAG_OUTPUT]))
                           ? call->flags[FLAG_OUTPUT]
                           : find_overwritten_input(call, output, count_inputs(call));
    if (!path)
        return 0;
    say("standard output and '%s' are the same file", path);
    return EXIT_USAGE;
}

int check_inputs(const call_t *call)
{
    const int status = check_streams_are_distinct(call);
    return status == 0 && call->command->prints_results ? check_standard_output(call) : status;
}

/* Returns 0 or an errno value. A regular file needs a writable directory, or to be writable. */
static int probe_writable(const char *path)
{
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return errno;
    if (exists && S_ISDIR(status.st_mode))
        return EISDIR;
    if (exists && access(path, W_OK) == 0)
        return 0;
    char resolved[PATH_MAX];
    resolve_links(path, resolved);
    if (exists && !S_ISREG(status.st_mode))
        return EACCES;
    return access(dirname(resolved), W_OK) == 0 ? 0 : errno;
}

static int check_writable(const char *path)
{
    const int code = probe_writable(path);
    if (code == 0)
        return 0;
    say("%s: cannot create: %s", path, strerror(code));
    return EXIT_FAILURE;
}

int check_output(const call_t *call, const char *path)
{
    const char *input =
        find_overwritten_input(call, identify_path(path), count_inputs(call) - INITIAL_MODEL_COUNT);
    if (!input)
        return check_writable(path);
    say("%s: the model would overwrite its own data, '%s'", path, input);
    return EXIT_USAGE;
}

int check_checkpoint(const call_t *call, const char *path)
{
    const file_identity_t checkpoint = identify_path(path);
    const bool is_special = *checkpoint.name == '\0' && checkpoint.status.st_mode != 0 &&
                            !S_ISREG(checkpoint.status.st_mode);
    if (!*path || is_standard_input(path) || is_special ||
        overwrites(checkpoint, identify_path(call->flags[FLAG_OUTPUT])) ||
        overwrites(checkpoint, identify_descriptor(STDOUT_FILENO)) ||
        overwrites(checkpoint, identify_descriptor(STDERR_FILENO)) ||
        find_overwritten_input(call, checkpoint, count_inputs(call))) {
        say("--checkpoint '%s' needs a regular file of its own, which is removed at the end", path);
        return EXIT_USAGE;
    }
    return check_writable(path);
}

void remove_checkpoint(const char *path)
{
    char resolved[PATH_MAX];
    resolve_links(path, resolved);
    unlink(resolved);
}

/* Ctrl-C waits for the save, so that it cannot leave a temporary file behind. */
int save_model(call_t *call)
{
    void (*before)(int) = signal(SIGINT, SIG_IGN);
    const lc_status_t status = lc_model_save(call->model, call->flags[FLAG_OUTPUT], &call->error);
    signal(SIGINT, before);
    return status ? EXIT_FAILURE : 0;
}
