#include "address_space.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace stand_in {
namespace {

std::mutex regionsMutex;
auto &regionsByEnd() {
    static auto &all = *new std::map<CUdeviceptr, std::shared_ptr<const Region>>;
    return all;
}

std::shared_ptr<const Region> regionAt(CUdeviceptr address) {
    const std::lock_guard lock(regionsMutex);
    const auto found = regionsByEnd().upper_bound(address);
    return found != regionsByEnd().end() && found->second->start <= address ? found->second : nullptr;
}

bool holds(const Region &region, CUdeviceptr address, size_t bytes) {
    const size_t offset = address - region.start;
    return offset < region.size && bytes <= region.size - offset;
}

} // namespace

void addRegion(Region region, CUresult ifTaken) {
    const CUdeviceptr end = region.start + region.size;
    const std::lock_guard lock(regionsMutex);
    const auto next = regionsByEnd().upper_bound(region.start);
    require(next == regionsByEnd().end() || next->second->start >= end, ifTaken);
    regionsByEnd()[end] = std::make_shared<Region>(std::move(region));
}

std::shared_ptr<const Region> requireRegion(CUdeviceptr start, Region::Kind kind) {
    auto region = regionAt(start);
    require(region && region->start == start && region->kind == kind);
    return region;
}

void removeRegion(CUdeviceptr start) {
    const std::lock_guard lock(regionsMutex);
    const auto found = regionsByEnd().upper_bound(start);
    require(found != regionsByEnd().end() && found->second->start == start);
    regionsByEnd().erase(found);
}

bool hasRegionIn(CUdeviceptr start, size_t size) {
    const std::lock_guard lock(regionsMutex);
    const auto next = regionsByEnd().upper_bound(start);
    return next != regionsByEnd().end() && next->second->start < start + size;
}

void setGpuAccess(CUdeviceptr start, CUmemAccess_flags access) {
    const auto changed = std::make_shared<Region>(*requireRegion(start, Region::Kind::Mapped));
    changed->gpuAccess = access;
    const std::lock_guard lock(regionsMutex);
    regionsByEnd()[start + changed->size] = changed;
}

std::shared_ptr<const Region> findRegion(CUdeviceptr address, size_t bytes) {
    auto region = regionAt(address);
    require(!region || holds(*region, address, bytes));
    return region;
}

std::byte *GpuView::bytes(CUdeviceptr address, size_t count, CUmemAccess_flags access) {
    auto found =
        std::ranges::find_if(touched_, [&](const auto &each) { return holds(*each, address, count); });
    if (found == touched_.end()) {
        auto region = regionAt(address);
        require(region && holds(*region, address, count), CUDA_ERROR_ILLEGAL_ADDRESS);
        found = touched_.insert(touched_.end(), std::move(region));
    }
    const Region &region = **found;
    require((region.gpuAccess & access) == access, CUDA_ERROR_ILLEGAL_ADDRESS);
    return region.contents.get() + (address - region.start);
}

} // namespace stand_in
