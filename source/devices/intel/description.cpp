#include "devices/intel/description.h"

#include "base/error.h"
#include "devices/intel/connection.h"

#include <algorithm>
#include <bit>
#include <map>

namespace nadir::intel {
namespace {

constexpr uint16_t vendorId = 0x8086;

/// The layout of Intel's own drivers, so that what has been stored under a UUID still finds its GPU.
ze_device_uuid_t makeUuid(const Hardware &hardware, const ze_pci_address_ext_t &address,
                          std::optional<uint32_t> tile) {
    struct Fields {
        uint16_t vendor, device, revision, domain;
        uint8_t bus, slot, function;
        /// Only a domain past 16 bits, as behind Intel's VMD, puts anything here.
        std::array<uint8_t, 4> more;
        uint8_t tileFromOne;
    };
    const auto word = [](uint32_t value) { return static_cast<uint16_t>(value); };
    const auto byte = [](uint32_t value) { return static_cast<uint8_t>(value); };
    return std::bit_cast<ze_device_uuid_t>(Fields{vendorId,
                                                  word(hardware.deviceId),
                                                  word(hardware.revision),
                                                  word(address.domain),
                                                  byte(address.bus),
                                                  byte(address.device),
                                                  byte(address.function),
                                                  {byte(address.domain >> 16), byte(address.domain >> 24)},
                                                  byte(tile ? *tile + 1 : 0)});
}

void addTile(backend::Description &description, const Tile &tile, const Product &product) {
    ze_device_properties_t &device = description.device;
    std::map<uint32_t, uint32_t> subSlicesBySlice;
    const uint32_t usual = product.generation != nullptr ? product.generation->subSlicesPerSlice : UINT32_MAX;
    const uint32_t perSlice = tile.subSlicesPerSlice != 0 ? tile.subSlicesPerSlice : usual;
    for (const uint32_t subSlice : tile.subSlices)
        device.numSubslicesPerSlice =
            std::max(device.numSubslicesPerSlice, ++subSlicesBySlice[subSlice / perSlice]);
    device.numSlices += static_cast<uint32_t>(subSlicesBySlice.size());
    device.numEUsPerSubslice = std::max(device.numEUsPerSubslice, tile.maxEusPerSubSlice);
    device.coreClockRate = std::max(device.coreClockRate, tile.maxClockMhz);
    description.euCount += tile.eus;
    if (tile.cacheBytes != 0) {
        description.caches.resize(1);
        description.caches[0].cacheSize += tile.cacheBytes;
    }
}

/// The tiles' memories as one: a whole device spreads its allocations over them.
backend::Description::Memory describeMemory(std::span<const Tile> tiles, const Hardware &hardware) {
    const Product &product = hardware.product;
    backend::Description::Memory memory;
    uint64_t bytesPerSecond = 0;
    for (const Tile &tile : tiles) {
        memory.basic.totalSize += hardware.isDiscrete() ? tile.memoryBytes : hardware.usableSystemBytes();
        memory.basic.maxBusWidth += tile.memoryBus.bits;
        memory.basic.maxClockRate = tile.memoryClockMhz;
        memory.extended.physicalSize += tile.memoryBytes;
        bytesPerSecond += tile.memoryBus.bytesPerSecond();
    }
    copyText(memory.basic.name, product.memory == ZES_MEM_TYPE_HBM ? "HBM" : "DDR");
    memory.extended.type = product.memory == ZES_MEM_TYPE_HBM      ? ZE_DEVICE_MEMORY_EXT_TYPE_HBM2E
                           : product.memory == ZES_MEM_TYPE_GDDR6  ? ZE_DEVICE_MEMORY_EXT_TYPE_GDDR6
                           : product.memory == ZES_MEM_TYPE_LPDDR4 ? ZE_DEVICE_MEMORY_EXT_TYPE_LPDDR4
                                                                   : ZE_DEVICE_MEMORY_EXT_TYPE_DDR;
    memory.extended.readBandwidth = static_cast<uint32_t>(bytesPerSecond / std::nano::den);
    memory.extended.writeBandwidth = memory.extended.readBandwidth;
    if (bytesPerSecond != 0)
        memory.extended.bandwidthUnit = ZE_BANDWIDTH_UNIT_BYTES_PER_NANOSEC;
    return memory;
}

std::vector<ze_command_queue_group_properties_t> describeQueues(const Hardware &hardware, uint32_t tile) {
    std::vector<ze_command_queue_group_properties_t> groups;
    for (const Hardware::Engines &engines : hardware.queueGroups(tile)) {
        const bool computes = engines.front()->kind != EngineClass::Copy;
        groups.push_back({.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                                   (computes ? ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                                                   ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS
                                             : 0U),
                          .maxMemoryFillPatternSize = computes ? SIZE_MAX : 128,
                          .numQueues = static_cast<uint32_t>(engines.size())});
    }
    return groups;
}

ze_device_compute_properties_t describeCompute(const Generation &generation) {
    const uint32_t items = generation.maxGroupSize;
    ze_device_compute_properties_t compute{.maxTotalGroupSize = items,
                                           .maxGroupSizeX = items,
                                           .maxGroupSizeY = items,
                                           .maxGroupSizeZ = items,
                                           .maxGroupCountX = UINT32_MAX,
                                           .maxGroupCountY = UINT32_MAX,
                                           .maxGroupCountZ = UINT32_MAX,
                                           .maxSharedLocalMemory = generation.localMemoryBytes};
    for (uint32_t lanes = generation.simdWidth; lanes <= 32; lanes *= 2)
        compute.subGroupSizes[compute.numSubGroupSizes++] = lanes;
    return compute;
}

} // namespace

backend::Description describe(const Hardware &hardware, const ze_pci_ext_properties_t &pci,
                              std::optional<uint32_t> tile) {
    const bool hasWideTimestamps = hardware.product.ipVersion >= ipVersion(20, 0);
    const auto tiles = std::span(hardware.tiles).subspan(tile.value_or(0), tile ? 1 : hardware.tiles.size());
    backend::Description description{
        .device = {.type = ZE_DEVICE_TYPE_GPU,
                   .vendorId = vendorId,
                   .deviceId = hardware.deviceId,
                   .flags = (hardware.isDiscrete() ? 0U : uint32_t{ZE_DEVICE_PROPERTY_FLAG_INTEGRATED}) |
                            (tile ? uint32_t{ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE} : 0U),
                   .subdeviceId = tile.value_or(0),
                   .timerResolution = hardware.timestampHz,
                   .timestampValidBits = hasWideTimestamps ? 64U : 36U,
                   .kernelTimestampValidBits = hardware.kernelTimestampBits(),
                   .uuid = makeUuid(hardware, pci.address, tile)},
        .queueGroups = describeQueues(hardware, tile.value_or(0)),
        .memories = {describeMemory(tiles, hardware)},
        .pci = pci,
        .ipVersion = hardware.product.ipVersion};
    copyText(description.device.name, productName(hardware.deviceId));
    // An allocation lies on one tile, beside the driver's own.
    const uint64_t room =
        tiles[0].memoryBytes != 0 ? tiles[0].usableBytes() : description.memories.front().basic.totalSize;
    description.device.maxMemAllocSize = (room - room / 64) / Connection::pageBytes * Connection::pageBytes;
    for (const Tile &each : tiles)
        addTile(description, each, hardware.product);
    if (const Generation *generation = hardware.product.generation) {
        description.device.flags |= generation->ecc ? ZE_DEVICE_PROPERTY_FLAG_ECC : 0;
        description.device.numThreadsPerEU = generation->threadsPerEu;
        description.device.physicalEUSimdWidth = generation->simdWidth;
        description.compute = describeCompute(*generation);
    }
    return description;
}

} // namespace nadir::intel
