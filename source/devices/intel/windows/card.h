#pragma once

#include "base/lazy.h"
#include "devices/intel/hardware.h"
#include "devices/intel/windows/kmd.h"
#include "os_interface/windows/gpu_statistics.h"

namespace nadir::intel {

/// An Intel GPU on Windows. Any thread may use it.
class Card {
public:
    /// `escapeCode` is NADIR_KMD_ESCAPE_CODE.
    Card(std::unique_ptr<os::DisplayAdapter> adapter, const os::d3dkmt::DeviceIds &ids,
         std::optional<uint32_t> escapeCode);

    os::DisplayAdapter &adapter() { return *adapter_; }
    const os::d3dkmt::DeviceIds &ids() const { return ids_; }
    ze_pci_address_ext_t address() const { return address_; }
    const Hardware &hardware();
    const os::GpuStatistics &statistics();

    /// Null without the escape code.
    kmd::Driver *kmdIfAny() { return kmd_.get(); }
    /// Without the escape code, it throws UNSUPPORTED_FEATURE.
    kmd::Driver &kmd();

private:
    const std::unique_ptr<os::DisplayAdapter> adapter_;
    const os::d3dkmt::DeviceIds ids_;
    ze_pci_address_ext_t address_{};
    std::unique_ptr<kmd::Driver> kmd_;
    Lazy<Hardware> hardware_;
    Lazy<os::GpuStatistics> statistics_;
};

inline constexpr std::string_view withoutEscapeCode =
    "the sensors and controls of Intel GPUs on Windows need the setting NADIR_KMD_ESCAPE_CODE";

} // namespace nadir::intel
