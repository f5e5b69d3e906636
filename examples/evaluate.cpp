// Trains on one file and measures the model on another: evaluate TRAIN TEST
#include <linclass.h>

#include <iostream>
#include <memory>
#include <stdexcept>

namespace
{

template <class T> using Handle = std::unique_ptr<T, void (*)(T *)>;

// Calls a function whose last argument is the error, and throws if it fails.
template <class Function, class... Arguments> void check(Function function, Arguments... arguments)
{
    lc_error_t *error = nullptr;
    if (function(arguments..., &error) != LC_OK) {
        const Handle<lc_error_t> owner(error, lc_error_free);
        throw std::runtime_error(lc_error_message(error));
    }
}

// The same for a function that makes a handle.
template <class T, class Function, class... Arguments>
Handle<T> make(void (*release)(T *), Function function, Arguments... arguments)
{
    T *handle = nullptr;
    check(function, arguments..., &handle);
    return {handle, release};
}

} // namespace

int main(int count, char **arguments)
try {
    if (count != 3)
        throw std::runtime_error("usage: evaluate TRAIN TEST");
    const auto train = make(lc_dataset_free, lc_dataset_read, arguments[1], nullptr);
    const auto test = make(lc_dataset_free, lc_dataset_read, arguments[2], nullptr);
    const auto params = make(lc_params_free, lc_params_new, "logistic");
    check(lc_params_set, params.get(), "scale", "standard");

    const auto model = make(lc_model_free, lc_fit, train.get(), params.get());
    const auto metrics = make(lc_metrics_free, lc_evaluate, model.get(), test.get(), 0);
    for (int32_t i = 0; const char *name = lc_metrics_name(metrics.get(), i); i++)
        std::cout << name << ' ' << lc_metrics_value(metrics.get(), name) << '\n';
} catch (const std::exception &failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
