#include "card.h"

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

namespace {

using stand_in::Card;
using stand_in::cards;

constexpr unsigned memoryMhz = 2619;

nvmlDevice_t handleOf(Card &card) {
    return reinterpret_cast<nvmlDevice_t>(&card);
}

Card &cardOf(nvmlDevice_t device) {
    return *reinterpret_cast<Card *>(device);
}

nvmlReturn_t stateOf(nvmlDevice_t device, bool exists = true) {
    return cardOf(device).failure.value_or(exists ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED);
}

template <class Value>
nvmlReturn_t give(nvmlDevice_t device, Value *out, std::type_identity_t<Value> value, bool exists = true) {
    const nvmlReturn_t result = stateOf(device, exists);
    if (result == NVML_SUCCESS)
        *out = value;
    return result;
}

template <class Value>
nvmlReturn_t set(nvmlDevice_t device, Value &field, std::type_identity_t<Value> value, bool exists = true) {
    return cardOf(device).mayBeSet ? give(device, &field, value, exists) : NVML_ERROR_NO_PERMISSION;
}

nvmlReturn_t giveText(nvmlDevice_t device, char *out, unsigned length, const char *text, bool exists = true) {
    const nvmlReturn_t result = stateOf(device, exists);
    if (result == NVML_SUCCESS)
        std::snprintf(out, length, "%s", text);
    return result;
}

template <class Item>
nvmlReturn_t giveAll(nvmlDevice_t device, unsigned *count, Item *out, const std::vector<Item> &items) {
    if (std::exchange(*count, items.size()) < items.size())
        return NVML_ERROR_INSUFFICIENT_SIZE;
    std::ranges::copy(items, out);
    return stateOf(device);
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

nvmlReturn_t nvmlInit_v2() {
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *count) {
    *count = cards().size();
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device) {
    return index < cards().size() ? give(handleOf(cards()[index]), device, handleOf(cards()[index]))
                                  : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetHandleByUUID(const char *uuid, nvmlDevice_t *device) {
    const auto found = std::ranges::find(cards(), uuid, &Card::uuidText);
    if (found == cards().end())
        return NVML_ERROR_NOT_FOUND;
    *device = handleOf(*found);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length) {
    return giveText(device, uuid, length, cardOf(device).uuidText().c_str());
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int *major, int *minor) {
    give(device, major, cardOf(device).major);
    return give(device, minor, 0);
}

nvmlReturn_t nvmlDeviceGetNumGpuCores(nvmlDevice_t device, unsigned *cores) {
    return give(device, cores, 132 * (cardOf(device).major >= 9 ? 128 : 64));
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned *now, unsigned *pending) {
    const unsigned mode = cardOf(device).isMigEnabled ? NVML_DEVICE_MIG_ENABLE : NVML_DEVICE_MIG_DISABLE;
    give(device, now, mode, cardOf(device).isForServers);
    return give(device, pending, mode, cardOf(device).isForServers);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length) {
    return giveText(device, name, length, "Stand-in");
}

nvmlReturn_t nvmlDeviceGetSerial(nvmlDevice_t device, char *serial, unsigned length) {
    return giveText(device, serial, length, "1650", cardOf(device).isForServers);
}

nvmlReturn_t nvmlDeviceGetVbiosVersion(nvmlDevice_t device, char *version, unsigned length) {
    return giveText(device, version, length, "96.00.A5");
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t *pci) {
    return give(device, pci,
                {.domain = 1,
                 .bus = cardOf(device).bus,
                 .device = 2,
                 .pciDeviceId = cardOf(device).deviceId << 16 | 0x10de});
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkGeneration(nvmlDevice_t device, unsigned *generation) {
    return give(device, generation, 4);
}

nvmlReturn_t nvmlDeviceGetCurrPcieLinkWidth(nvmlDevice_t device, unsigned *lanes) {
    return give(device, lanes, 8);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t *memory) {
    if (memory->version != nvmlMemory_v2)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return give(device, memory,
                {.total = 80ULL << 30, .reserved = 1ULL << 30, .free = 70ULL << 30, .used = 9ULL << 30});
}

nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long *energy) {
    return give(device, energy, cardOf(device).millijoules);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned *limit) {
    return give(device, limit, cardOf(device).milliwattLimit);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t device, unsigned *least,
                                                          unsigned *most) {
    give(device, least, 200'000);
    return give(device, most, 700'000);
}

nvmlReturn_t nvmlDeviceSetPowerManagementLimit(nvmlDevice_t device, unsigned limit) {
    return set(device, cardOf(device).milliwattLimit, limit);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
    return give(device, mhz, type == NVML_CLOCK_SM ? 360 : memoryMhz);
}

nvmlReturn_t nvmlDeviceGetMaxClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned *mhz) {
    return give(device, mhz, type == NVML_CLOCK_SM ? 390 : memoryMhz,
                type == NVML_CLOCK_SM || type == NVML_CLOCK_MEM);
}

nvmlReturn_t nvmlDeviceGetSupportedGraphicsClocks(nvmlDevice_t device, unsigned memory, unsigned *count,
                                                  unsigned *clocks) {
    return memory == memoryMhz ? giveAll(device, count, clocks, {390, 375, 360, 345}) : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long *reasons) {
    return give(device, reasons, cardOf(device).throttleReasons);
}

nvmlReturn_t nvmlDeviceSetGpuLockedClocks(nvmlDevice_t device, unsigned least, unsigned most) {
    return set(device, cardOf(device).lockedMhz, std::pair(least, most));
}

nvmlReturn_t nvmlDeviceResetGpuLockedClocks(nvmlDevice_t device) {
    return set(device, cardOf(device).lockedMhz, std::nullopt);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned *celsius) {
    return give(device, celsius, 41, sensor == NVML_TEMPERATURE_GPU);
}

nvmlReturn_t nvmlDeviceGetTemperatureThreshold(nvmlDevice_t device, nvmlTemperatureThresholds_t which,
                                               unsigned *celsius) {
    return give(device, celsius, which == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN ? 92 : 95,
                which == NVML_TEMPERATURE_THRESHOLD_SHUTDOWN || which == NVML_TEMPERATURE_THRESHOLD_MEM_MAX);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int /*count*/, nvmlFieldValue_t *field) {
    field->nvmlReturn = give(device, &field->value.uiVal, 47,
                             cardOf(device).isForServers && field->fieldId == NVML_FI_DEV_MEMORY_TEMP);
    return stateOf(device);
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *rates) {
    return give(device, rates, {.gpu = cardOf(device).percentBusy, .memory = 99});
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned *count,
                                                     nvmlProcessInfo_t *processes) {
    return giveAll(device, count, processes, cardOf(device).processes);
}

nvmlReturn_t nvmlDeviceGetEccMode(nvmlDevice_t device, nvmlEnableState_t *now, nvmlEnableState_t *pending) {
    give(device, now, NVML_FEATURE_ENABLED, cardOf(device).isForServers);
    return give(device, pending, cardOf(device).pendingEcc, cardOf(device).isForServers);
}

nvmlReturn_t nvmlDeviceSetEccMode(nvmlDevice_t device, nvmlEnableState_t mode) {
    return set(device, cardOf(device).pendingEcc, mode, cardOf(device).isForServers);
}

nvmlReturn_t nvmlDeviceGetMemoryErrorCounter(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                             nvmlEccCounterType_t since, nvmlMemoryLocation_t where,
                                             unsigned long long *count) {
    return give(device, count, cardOf(device).errors[{type, where}],
                cardOf(device).isForServers && since == NVML_VOLATILE_ECC &&
                    (where == NVML_MEMORY_LOCATION_DRAM || where == NVML_MEMORY_LOCATION_SRAM));
}

nvmlReturn_t nvmlGpmQueryDeviceSupport(nvmlDevice_t device, nvmlGpmSupport_t *support) {
    if (support->version != NVML_GPM_SUPPORT_VERSION)
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    return give(device, &support->isSupportedDevice, cardOf(device).isForServers ? 1 : 0);
}

nvmlReturn_t nvmlGpmSampleAlloc(nvmlGpmSample_t *sample) {
    ++stand_in::card().gpmSamples;
    *sample = reinterpret_cast<nvmlGpmSample_t>(&stand_in::card().gpmSamples);
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleFree(nvmlGpmSample_t /*sample*/) {
    --stand_in::card().gpmSamples;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlGpmSampleGet(nvmlDevice_t device, nvmlGpmSample_t /*sample*/) {
    return stateOf(device);
}

nvmlReturn_t nvmlGpmMetricsGet(nvmlGpmMetricsGet_t *request) {
    if (request->version != NVML_GPM_METRICS_GET_VERSION || request->sample1 == nullptr ||
        request->sample2 == nullptr)
        return NVML_ERROR_INVALID_ARGUMENT;
    for (nvmlGpmMetric_t &metric : std::span(request->metrics, request->numMetrics))
        metric.nvmlReturn =
            give(handleOf(stand_in::card()), &metric.value, stand_in::card().gpmRates[metric.metricId]);
    return NVML_SUCCESS;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
