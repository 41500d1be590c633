// What the generated thunks and table getters call.
#pragma once

#include "base/error.h"

#include <level_zero/ze_ddi_common.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace nadir::api {

extern ze_dditable_driver_t zeTables;
extern zet_dditable_driver_t zetTables;
extern zes_dditable_driver_t zesTables;
extern zer_dditable_driver_t zerTables;

/// From API 1.`minorVersion` on, a loader's table is known to match ours for `entries` entries.
struct TableLength {
    uint32_t minorVersion;
    size_t entries;
};

/// Fills as much of a loader's table as a loader of that version is sure to have.
ze_result_t copyTable(ze_api_version_t version, void *to, const void *from,
                      std::initializer_list<TableLength> lengths) noexcept;

/// Called in a catch block: keeps the sentence of the exception in flight, and returns its code.
ze_result_t recordFailure(const char *function) noexcept;

/// The thunk of a `ze` function that is implemented, or else null.
void *findCoreFunction(std::string_view name);
/// The same for `zet`.
void *findToolFunction(std::string_view name);

[[noreturn]] void failUnimplemented();

inline void requireNonNull(const void *pointer, ze_result_t code, const char *name) {
    if (pointer == nullptr)
        fail(code, "{} is null", name);
}

template <class Result, class... Arguments>
void requireNonNull(Result (*function)(Arguments...), ze_result_t code, const char *name) {
    requireNonNull(reinterpret_cast<const void *>(function), code, name);
}

inline void requireArray(const void *array, uint64_t count, ze_result_t code, const char *name,
                         const char *countName) {
    if (array == nullptr && count != 0)
        fail(code, "{} is null, but {} is {}", name, countName, count);
}

inline void requireAtMost(uint32_t value, uint32_t highest, ze_result_t code, const char *name) {
    if (value > highest)
        fail(code, "{} is {:#x}; the highest valid value is {:#x}", name, value, highest);
}

/// Of an array that the application passes: 32 bits count elements, and 64 bits count bytes.
template <class Count>
void requireLength(Count count, const char *name) {
    constexpr uint64_t most = uint64_t{1} << (sizeof count == sizeof(uint32_t) ? 24 : 40);
    if (count > most)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "{} is {}; the limit is {}", name, count, most);
}

inline void requireNonZero(uint64_t value, ze_result_t code, const char *name) {
    if (value == 0)
        fail(code, "{} is 0", name);
}

inline void requirePowerOfTwo(uint64_t value, ze_result_t code, const char *name) {
    if ((value & (value - 1)) != 0)
        fail(code, "{} is {}; it must be 0 or a power of two", name, value);
}

} // namespace nadir::api
