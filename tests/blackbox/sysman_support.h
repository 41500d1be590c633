#pragma once

#include "zello_common.h"

#include <level_zero/zes_api.h>

/// What a getter fills in. Throws if it fails.
template <class Handle, class Result>
Result get(ze_result_t (*getter)(Handle, Result *), Handle handle, Result result = {}) {
    CHECK(getter(handle, &result));
    return result;
}

template <class Handle, class Result>
ze_result_t attempt(ze_result_t (*getter)(Handle, Result *), Handle handle) {
    Result result{};
    return getter(handle, &result);
}
