#pragma once

#include "base/error.h"

#include <gmock/gmock.h>

/// The statement throws an Error with the code ZE_RESULT_ERROR_`result`, whose sentence contains `words`.
#define EXPECT_ERROR(statement, result, words)                                                               \
    EXPECT_THAT([&] { statement; },                                                                          \
                testing::AllOf(testing::Throws<nadir::Error>(                                                \
                    testing::AllOf(testing::Property(&nadir::Error::code, ZE_RESULT_ERROR_##result),         \
                                   testing::Property(&std::exception::what, testing::HasSubstr(words))))))
