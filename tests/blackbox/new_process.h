#pragma once

#include <gtest/gtest.h>

#include <cstdlib>

/// Runs the statements in a new process, whose standard error must then match `errors`.
#define IN_NEW_PROCESS(errors, ...)                                                                          \
    GTEST_FLAG_SET(death_test_style, "threadsafe");                                                          \
    EXPECT_EXIT(([&] { __VA_ARGS__; }(), std::exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0), errors)
