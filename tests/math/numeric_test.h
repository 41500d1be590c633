#pragma once

#include "blackbox/device_test.h"
#include "numbers.h"

class NumericTest : public DeviceTest {
protected:
    void needOwnCompiler() const { skipIf(isIntelGpu(), "Intel's compiler has errors at these edges"); }

    /// A module of tests/math/kernels. TEST_BUILD_FLAGS gives its build flags.
    ze_module_handle_t kernels(const std::string &name) {
        const char *flags = getenv("TEST_BUILD_FLAGS");
        return module("math/" + name, flags != nullptr ? flags : "");
    }
};
