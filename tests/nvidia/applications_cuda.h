// For tests of an application that uses CUDA itself, beside Level Zero. They build without NVIDIA's toolkit.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

/// Calls a function of the CUDA driver API, and returns its CUresult. The arguments must have the sizes of
/// its parameters.
template <class... Arguments>
int callCuda(const char *name, Arguments... arguments) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    void *function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr)
        throw std::runtime_error(std::string("libcuda lacks ") + name);
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

#define CHECK_CUDA(...) ASSERT_EQ(callCuda(__VA_ARGS__), 0)
