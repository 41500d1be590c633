// Sysman from NVML, which knows a GPU by the same UUID as CUDA.
#pragma once

#include "backend/monitor.h"

namespace nadir::nvidia {

std::unique_ptr<backend::Monitor> makeMonitor(const ze_device_uuid_t &uuid);

/// The PCI id, which CUDA does not tell. 0 if NVML does not either.
uint32_t findDeviceId(const ze_device_uuid_t &uuid);

uint64_t readFreeBytes(const ze_device_uuid_t &uuid);

} // namespace nadir::nvidia
