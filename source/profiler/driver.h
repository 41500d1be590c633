// The real driver, which the profiler calls as the loader would.
#pragma once

#include "base/list_of.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/zet_ddi.h>

#include <string>

namespace nadir::profiler {

struct Driver {
    /// Null if it does not load. It is never destroyed.
    static const Driver *get();

    using Getter = ze_result_t (*)(ze_api_version_t, void *);
    /// Null if it has none of that name.
    Getter findGetter(const char *name) const;

    void *library;
    /// Only the tables that the profiler uses are filled.
    ze_dditable_t ze;
    zet_dditable_t zet;
};

inline const ze_dditable_t &ze() {
    return Driver::get()->ze;
}
inline const zet_dditable_t &zet() {
    return Driver::get()->zet;
}

/// Where a device stands among the driver's.
struct Place {
    ze_driver_handle_t driver = nullptr;
    /// The one that zeDeviceGet lists.
    ze_device_handle_t root = nullptr;
    /// As in `nadir info`.
    std::string number;
};
Place placeOf(ze_device_handle_t device);

} // namespace nadir::profiler
