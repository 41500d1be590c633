// Initialisation, and the devices that CUDA shows.

#include "devices.h"

#include "call.h"
#include "controls.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sstream>

namespace stand_in {
namespace {

/// A CUdevice is not its ordinal, so that a driver that confuses the two fails.
constexpr CUdevice firstDevice = 40;

enum class Phase : uint8_t { NotStarted, Started, ForkedAfterStart };
std::atomic<Phase> phase{Phase::NotStarted};
std::atomic<CUresult> resultOfInit{CUDA_SUCCESS};

std::vector<const Card *> inCudaOrder() {
    std::vector<const Card *> all;
    for (const Card &card : cards())
        all.push_back(&card);
    if (const char *order = std::getenv("CUDA_DEVICE_ORDER"); !order || order != std::string("PCI_BUS_ID"))
        std::ranges::sort(all, {}, [](const Card *card) { return std::pair(-card->major, card->bus); });
    return all;
}

/// CUDA reads CUDA_VISIBLE_DEVICES up to the first entry that names no card.
std::vector<const Card *> findVisibleCards() {
    std::vector<const Card *> all = inCudaOrder();
    const char *setting = std::getenv("CUDA_VISIBLE_DEVICES");
    if (setting == nullptr)
        return all;
    std::vector<const Card *> visible;
    std::istringstream entries(setting);
    for (std::string entry; std::getline(entries >> std::ws, entry, ',');) {
        std::vector<const Card *> named;
        for (size_t ordinal = 0; ordinal < all.size(); ++ordinal)
            if (entry == std::to_string(ordinal) || all[ordinal]->uuidText().starts_with(entry))
                named.push_back(all[ordinal]);
        if (named.size() != 1)
            break;
        visible.push_back(named.front());
    }
    return visible;
}

/// The first cuInit fixes them.
const std::vector<const Card *> &visibleCards() {
    static const auto &visible = *new std::vector(findVisibleCards());
    return visible;
}

} // namespace

bool hasCudaStarted() {
    return phase == Phase::Started;
}

void failCudaInit(CUresult result) {
    resultOfInit = result;
}

const Card &cardOf(CUdevice device) {
    const size_t ordinal = device - firstDevice;
    require(ordinal < visibleCards().size(), CUDA_ERROR_INVALID_DEVICE);
    return *visibleCards()[ordinal];
}

int attributeOf(CUdevice device, CUdevice_attribute attribute) {
    static const auto &values = *new std::map<CUdevice_attribute, int>{
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 512},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 0x7fffffff},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 65535},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 65534},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'980'000},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, 0},
        {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 1},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 1},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 2},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'619'000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT, 32},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, 1 << 28},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH, 2'097'120},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH, 131072},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT, 65536},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH, 16384},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT, 16384},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH, 16384},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH, 32768},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS, 2048},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH, 32768},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT, 32768},
        {CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS, 2048},
        {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS, 1},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 227 << 10}};
    const Card &card = cardOf(device);
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID)
        return static_cast<int>(card.bus);
    if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        return card.major;
    if (!values.contains(attribute))
        failUnsupported("device attribute " + std::to_string(attribute));
    return values.at(attribute);
}

} // namespace stand_in

using namespace stand_in;

CUresult cuInit(unsigned /*flags*/) {
    if (phase == Phase::ForkedAfterStart)
        return CUDA_ERROR_NOT_INITIALIZED;
    if (resultOfInit != CUDA_SUCCESS)
        return resultOfInit;
    if (visibleCards().empty())
        return CUDA_ERROR_NO_DEVICE;
    if (phase.exchange(Phase::Started) == Phase::NotStarted)
        pthread_atfork(nullptr, nullptr, [] { phase = Phase::ForkedAfterStart; });
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    return call([&] { *count = static_cast<int>(visibleCards().size()); });
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    return call([&] {
        cardOf(firstDevice + ordinal);
        *device = firstDevice + ordinal;
    });
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
    return call([&] {
        cardOf(device);
        std::snprintf(name, length, "Stand-in");
    });
}

// cuda.h gives this name to the second version, which the driver does not ask for.
#undef cuDeviceGetUuid
extern "C" CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    return call([&] { *uuid = cardOf(device).uuid(); });
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
    return call([&] {
        cardOf(device);
        *bytes = deviceBytes;
    });
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    return call([&] { *value = attributeOf(device, attribute); });
}
