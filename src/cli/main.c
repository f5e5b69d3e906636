#include "cli.h"

int main(int count, char **arguments)
{
    static const command_t *const commands[] = {&train_command,   &tune_command,   &path_command,
                                                &predict_command, &eval_command,   &info_command,
                                                &import_command,  &export_command, nullptr};
    return run_program("linclass", commands, count, arguments);
}
