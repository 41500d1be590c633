#include "api/boundary.h"
#include "entry_points.h"

namespace nadir::api {

// This is how a program reaches a function that is newer than its loader.
void zeDriverGetExtensionFunctionAddress(core::Driver &, const char *name, void *&address) {
    address = findCoreFunction(name);
    if (address == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "Nadir implements no function named {}", quote(name));
}

} // namespace nadir::api
