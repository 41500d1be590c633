#include "api/boundary.h"

#include "base/handle.h"
#include "base/log.h"

#include <cstring>
#include <new>

namespace nadir {

const ze_handle_t dispatchTables{&api::zeTables, &api::zetTables, &api::zesTables, &api::zerTables};

namespace api {

ze_result_t copyTable(ze_api_version_t version, void *to, const void *from,
                      std::initializer_list<TableLength> lengths) noexcept {
    if (to == nullptr)
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    if (ZE_MAJOR_VERSION(version) != ZE_MAJOR_VERSION(ZE_API_VERSION_CURRENT))
        return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
    size_t entries = 0;
    for (const TableLength &length : lengths)
        if (length.minorVersion <= static_cast<uint32_t>(ZE_MINOR_VERSION(version)))
            entries = length.entries;
    std::memcpy(to, from, entries * sizeof(void (*)()));
    return ZE_RESULT_SUCCESS;
}

ze_result_t recordFailure(const char *function) noexcept {
    ze_result_t code = ZE_RESULT_ERROR_UNKNOWN;
    try {
        throw;
    } catch (const Error &error) {
        code = error.code();
        setLastError(function, error.what());
    } catch (const std::bad_alloc &) {
        code = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
        setLastError(function, "the host is out of memory");
    } catch (const std::exception &error) {
        setLastError(function, error.what());
    } catch (...) {
        setLastError(function, "an exception of unknown type was thrown");
    }
    log(LogLevel::Info, lastError());
    return code;
}

void failUnimplemented() {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir does not implement this function");
}

} // namespace api
} // namespace nadir
