#pragma once

#include "blackbox/device_test.h"
#include "numbers.h"

/// A test of Nadir's own compiler. Intel's has errors of its own at these edges.
class NumericTest : public DeviceTest {
protected:
    void SetUp() override { skipIf(isIntelGpu(), "Intel's compiler builds this device's kernels"); }

    /// A module of tests/math/kernels. TEST_BUILD_FLAGS gives its build flags.
    ze_module_handle_t kernels(const std::string &name) {
        const char *flags = getenv("TEST_BUILD_FLAGS");
        return module("math/" + name, flags != nullptr ? flags : "");
    }
};
