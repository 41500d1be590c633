#include "os_interface/linux/descriptor.h"

#include "base/error.h"

#include <system_error>

namespace nadir::os {
namespace {

ze_result_t resultFor(int error) {
    switch (error) {
    case EACCES:
    case EPERM:
    case EROFS:
        return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case ENODATA:
    case EBUSY:
        return ZE_RESULT_ERROR_NOT_AVAILABLE;
    case EINVAL:
    case ERANGE:
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    case EOPNOTSUPP:
        return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    case ENOMEM:
    case EAGAIN:
    case EMFILE:
    case ENFILE:
        return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    default:
        return ZE_RESULT_ERROR_UNKNOWN;
    }
}

} // namespace

void failSystem(int error, std::string_view verb, std::string_view object) {
    fail(resultFor(error), "cannot {} {}: {}", verb, object, std::generic_category().message(error));
}

} // namespace nadir::os
