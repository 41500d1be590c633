#include "devices/nvidia/discovery.h"

#include "base/log.h"
#include "devices/nvidia/gpu.h"
#include "devices/nvidia/sysman/card.h"
#include "devices/nvidia/visible_devices.h"

#include <cstdlib>

namespace nadir::nvidia {
namespace {

constexpr int oldestMajor = 7;
constexpr const char *requirements =
    "Nadir needs compute capability 7.0, CUDA 12's driver, and host memory at the host's addresses";

void warnOfUnsuitableGpu(size_t number) {
    log(LogLevel::Warning, text("NVIDIA GPU {} is left out: {}", number, requirements));
}

bool isSuitable(int device) {
    const auto reaches = [&](Cuda::DeviceAttribute fact, int least) {
        int value = 0;
        return cuda().deviceGetAttribute.attempt(&value, fact, device) == 0 && value >= least;
    };
    return reaches(Cuda::DeviceAttribute::Major, oldestMajor) &&
           reaches(Cuda::DeviceAttribute::ReachesPinnedAddresses, 1) &&
           reaches(Cuda::DeviceAttribute::WritesWords, 1);
}

/// Starts CUDA, and lists all that it shows, by ordinal.
std::vector<int> listCudaDevices() {
    constexpr int onlyAStub = 34;
    constexpr int noDevice = 100;
    const int result = cuda().init.attempt(0);
    if (result == onlyAStub || result == noDevice)
        return {};
    if (result == Cuda::notInitialized && forkDepth != 0)
        fail(ZE_RESULT_ERROR_UNINITIALIZED,
             "CUDA does not work in a process that was forked after it had started");
    cuda().init.check(result);
    int count = 0;
    cuda().deviceGetCount(&count);
    std::vector<int> devices(count);
    for (int ordinal = 0; ordinal < count; ++ordinal)
        cuda().deviceGet(&devices[ordinal], ordinal);
    return devices;
}

ze_device_uuid_t uuidOf(int device) {
    ze_device_uuid_t uuid{};
    cuda().deviceGetUuid(uuid.id, device);
    return uuid;
}

std::vector<FoundGpu> findThroughCuda() {
    std::vector<int> suitable;
    for (size_t ordinal = 0; const int device : listCudaDevices()) {
        if (isSuitable(device))
            suitable.push_back(device);
        else
            warnOfUnsuitableGpu(ordinal);
        ++ordinal;
    }
    std::ranges::sort(suitable, {}, [](int device) {
        using enum Cuda::DeviceAttribute;
        return std::array{attributeOf(device, PciDomain), attributeOf(device, PciBus),
                          attributeOf(device, PciDevice), device};
    });
    std::vector<FoundGpu> gpus(suitable.size());
    std::ranges::transform(suitable, gpus.begin(),
                           [](int device) { return FoundGpu{uuidOf(device), device}; });
    return gpus;
}

struct NvmlGpu {
    std::string uuid;
    Nvml::Pci pci;
    int major;
    bool isMigEnabled;
};

/// In PCI order.
std::vector<NvmlGpu> listNvmlDevices() {
    unsigned count = 0;
    nvml().deviceGetCount(&count);
    std::vector<NvmlGpu> gpus;
    for (unsigned index = 0; index < count; ++index) {
        Nvml::Device handle = nullptr;
        nvml().deviceGetHandleByIndex(index, &handle);
        const Card card(handle);
        std::array<char, 96> uuid{};
        nvml().deviceGetUuid(handle, uuid.data(), uuid.size() - 1);
        int major = 0;
        card.read<int>(nvml().deviceGetCudaComputeCapability, &major);
        unsigned migMode = 0;
        card.probe(nvml().deviceGetMigMode, &migMode);
        gpus.push_back({uuid.data(), card.read<Nvml::Pci>(nvml().pci), major, migMode != 0});
    }
    std::ranges::sort(
        gpus, {}, [](const NvmlGpu &gpu) { return std::array{gpu.pci.domain, gpu.pci.bus, gpu.pci.device}; });
    return gpus;
}

/// Reads "GPU-" and 32 hexadecimal digits, with dashes among them.
ze_device_uuid_t parseUuid(std::string digits) {
    const std::string whole = digits;
    std::erase(digits, '-');
    ze_device_uuid_t uuid{};
    constexpr std::string_view prefix = "GPU";
    bool isValid = digits.starts_with(prefix) && digits.size() == prefix.size() + 2 * sizeof uuid.id;
    for (size_t index = 0; isValid && index < sizeof uuid.id; ++index) {
        const auto byte = parseNumber<uint8_t>(digits.substr(prefix.size() + 2 * index, 2), 16);
        isValid = byte.has_value();
        uuid.id[index] = byte.value_or(0);
    }
    if (!isValid)
        fail(ZE_RESULT_ERROR_UNKNOWN, "NVML's UUID {} has an unknown form", quote(whole));
    return uuid;
}

/// CUDA numbers the fastest GPUs first, by a measure of its own, and equal ones in PCI order.
bool doesCudaCountInPciOrder(std::span<const NvmlGpu> gpus) {
    return os::environmentVariable("CUDA_DEVICE_ORDER") == "PCI_BUS_ID" ||
           std::ranges::all_of(gpus, [&](const NvmlGpu &gpu) {
               return gpu.pci.deviceAndVendor == gpus.front().pci.deviceAndVendor &&
                      gpu.pci.subsystem == gpus.front().pci.subsystem;
           });
}

/// Returns nothing if only CUDA can tell.
std::optional<std::vector<FoundGpu>> findThroughNvml() try {
    const std::vector<NvmlGpu> all = listNvmlDevices();
    // With MIG, CUDA shows instances of a card, and hides other cards.
    if (all.empty() || std::ranges::any_of(all, &NvmlGpu::isMigEnabled))
        return std::nullopt;
    std::vector<std::string> uuids(all.size());
    std::ranges::transform(all, uuids.begin(), &NvmlGpu::uuid);
    // An empty value hides every GPU, so it must be told from none.
    const char *setting = std::getenv("CUDA_VISIBLE_DEVICES");
    const auto visible = setting != nullptr
                             ? applyVisibleDevices(setting, uuids, doesCudaCountInPciOrder(all))
                             : std::vector(all.size(), true);
    if (!visible)
        return std::nullopt;
    std::vector<FoundGpu> gpus;
    for (size_t index = 0; index < all.size(); ++index) {
        if (!visible->at(index))
            continue;
        if (all[index].major >= oldestMajor)
            gpus.push_back({parseUuid(all[index].uuid)});
        else
            warnOfUnsuitableGpu(index);
    }
    return gpus;
} catch (const Error &error) {
    log(LogLevel::Info, text("CUDA is started to find the GPUs: {}", error.what()));
    return std::nullopt;
}

} // namespace

std::vector<FoundGpu> findGpus() {
    if (!cuda().init.exists())
        return {};
    // Once CUDA has started, CUDA_VISIBLE_DEVICES may no longer be what it read.
    if (int count = 0; cuda().deviceGetCount.attempt(&count) == Cuda::notInitialized)
        if (auto gpus = findThroughNvml())
            return std::move(*gpus);
    return findThroughCuda();
}

int cudaDeviceOf(const FoundGpu &gpu) {
    if (gpu.device)
        return *gpu.device;
    for (const int device : listCudaDevices()) {
        if (!std::ranges::equal(uuidOf(device).id, gpu.uuid.id))
            continue;
        if (!isSuitable(device))
            fail(ZE_RESULT_ERROR_UNINITIALIZED, "an NVIDIA GPU cannot be used: {}", requirements);
        return device;
    }
    fail(ZE_RESULT_ERROR_UNINITIALIZED, "CUDA does not show a GPU that NVML has listed. Name the GPUs by "
                                        "UUID in CUDA_VISIBLE_DEVICES, and do "
                                        "not change it after Level Zero has been initialised");
}

} // namespace nadir::nvidia
