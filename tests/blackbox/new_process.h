#pragma once

#include "device_test.h"

#include <cstdlib>

/// Runs the statements in a new process, whose standard error must then match `errors`.
#define IN_NEW_PROCESS(errors, ...)                                                                          \
    GTEST_FLAG_SET(death_test_style, "threadsafe");                                                          \
    EXPECT_EXIT(([&] { __VA_ARGS__; }(), std::exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), errors)

/// Builds and runs a kernel, from initialising on.
inline int addOnDevice(int x, int y) {
    const zello::Session session;
    const auto cell = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, 512);
    std::fill_n(cell.get(), 512, x);
    const auto module = session.createModule("samples");
    const auto ones = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, 512);
    std::fill_n(ones.get(), 512, 1);
    const auto kernel = zello::createKernel(module, "scale_and_add", cell.get(), ones.get(), y);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, 512);
    CHECK(zeCommandListAppendLaunchKernel(session.createImmediateList(Group::Compute, synchronous), kernel,
                                          &groups, nullptr, 0, nullptr));
    return cell[511];
}

inline ze_device_properties_t firstDevice() {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(zello::Session().device, &properties));
    return properties;
}
