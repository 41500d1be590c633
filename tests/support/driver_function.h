// Reaches the functions that are newer than the loader which the tests link with.
#pragma once

#include "zello_common.h"

#define FROM_DRIVER(function) findInDriver<decltype(function)>(#function)

template <class Function>
Function *findInDriver(const char *name) {
    void *address = nullptr;
    CHECK(zeDriverGetExtensionFunctionAddress(zello::currentDriver, name, &address));
    return reinterpret_cast<Function *>(address);
}
