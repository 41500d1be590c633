#include "common/sysman/rising_counter.h"
#include "common/sysman/system_memory.h"
#include "devices/intel/sysman/windows/domains.h"
#include "os_interface/clock.h"

namespace nadir::intel {
namespace {

/// As the kernel driver numbers them.
constexpr std::array memoryTypes{ZES_MEM_TYPE_DDR4,   ZES_MEM_TYPE_DDR5,   ZES_MEM_TYPE_LPDDR5,
                                 ZES_MEM_TYPE_LPDDR4, ZES_MEM_TYPE_DDR3,   ZES_MEM_TYPE_LPDDR3,
                                 ZES_MEM_TYPE_GDDR4,  ZES_MEM_TYPE_GDDR5,  ZES_MEM_TYPE_GDDR5X,
                                 ZES_MEM_TYPE_GDDR6,  ZES_MEM_TYPE_GDDR6X, ZES_MEM_TYPE_GDDR7};

class TrafficCounter {
public:
    uint64_t update(const kmd::Reply &reply) {
        return reply.size() == sizeof(uint32_t) ? narrow_.update(reply.value())
                                                : wide_.update(reply.value<uint64_t>());
    }

private:
    backend::RisingCounter narrow_{uint64_t{1} << 32};
    backend::RisingCounter wide_;
};

class CardMemory final : public backend::MemorySensor {
public:
    explicit CardMemory(Card &card) : card_(card), bytes_(card.hardware().tiles[0].memoryBytes) {
        properties_ = {.type = card.hardware().product.memory.value_or(ZES_MEM_TYPE_DDR),
                       .location = ZES_MEM_LOC_DEVICE,
                       .busWidth = -1,
                       .numChannels = -1};
        if (card.kmdIfAny() == nullptr)
            return;
        using namespace kmd::memory;
        const kmd::Replies facts =
            card.kmd().ask({type.get(), physicalBytes.get(), busWidth.get(), channels.get()});
        if (const uint32_t number = facts[0].valueOr(UINT32_MAX); number < memoryTypes.size())
            properties_.type = memoryTypes[number];
        properties_.physicalSize = facts[1].valueOr(uint64_t{0});
        properties_.busWidth = facts[2].valueOr(-1);
        properties_.numChannels = facts[3].valueOr(-1);
    }

    zes_mem_properties_t properties() const override { return properties_; }

    zes_mem_state_t state() override {
        const uint64_t used = card_.statistics().readResidentBytes().onGpu;
        return {.health = ZES_MEM_HEALTH_UNKNOWN, .free = bytes_ - std::min(used, bytes_), .size = bytes_};
    }

    zes_mem_bandwidth_t bandwidth() override {
        using namespace kmd::memory;
        const std::lock_guard lock(mutex_);
        const kmd::Replies now =
            card_.kmd().ask({bytesRead.get(), bytesWritten.get(), megabitsPerSecond.get()});
        return {read_.update(now[0]), written_.update(now[1]), uint64_t{now[2].value()} * std::mega::num / 8,
                os::microsecondsNow()};
    }

private:
    Card &card_;
    const uint64_t bytes_;
    zes_mem_properties_t properties_{};
    std::mutex mutex_;
    TrafficCounter read_;
    TrafficCounter written_;
};

} // namespace

Sensors<backend::MemorySensor> findMemory(Card &card) {
    Sensors<backend::MemorySensor> sensors;
    if (card.hardware().isDiscrete())
        sensors.push_back(std::make_unique<CardMemory>(card));
    else
        sensors.push_back(std::make_unique<backend::SystemMemory>());
    return sensors;
}

} // namespace nadir::intel
