// RAS: the errors that ECC has found since NVIDIA's driver was loaded.

#include "devices/nvidia/sysman/card.h"

#include <map>

namespace nadir::nvidia {
namespace {

using Category = zes_ras_error_category_exp_t;

/// NVML's locations. Up to Volta it names each cache, and from Turing on only their sum, the SRAM.
constexpr auto locations = std::to_array<std::pair<int, Category>>({
    {0, ZES_RAS_ERROR_CATEGORY_EXP_CACHE_ERRORS},
    {1, ZES_RAS_ERROR_CATEGORY_EXP_CACHE_ERRORS},
    {2, ZES_RAS_ERROR_CATEGORY_EXP_MEMORY_ERRORS},
    {3, ZES_RAS_ERROR_CATEGORY_EXP_COMPUTE_ERRORS},
    {4, ZES_RAS_ERROR_CATEGORY_EXP_CACHE_ERRORS},
    {5, ZES_RAS_ERROR_CATEGORY_EXP_CACHE_ERRORS},
    {6, ZES_RAS_ERROR_CATEGORY_EXP_COMPUTE_ERRORS},
    {7, ZES_RAS_ERROR_CATEGORY_EXP_CACHE_ERRORS},
});

class CardErrors final : public CardSensor<backend::ErrorCounters> {
public:
    CardErrors(Card of, zes_ras_error_type_t type)
        : CardSensor(of, {.type = type}), isUncorrected_(type == ZES_RAS_ERROR_TYPE_UNCORRECTABLE ? 1 : 0) {
        for (const auto &[location, category] : locations)
            if (uint64_t count = 0;
                nvml().memoryErrors.attempt(card.handle, isUncorrected_, 0, location, &count) == 0)
                counters_[category].locations.push_back(location);
    }

    std::vector<Category> categories() const override {
        std::vector<Category> all(counters_.size());
        std::ranges::transform(counters_, all.begin(), [](const auto &entry) { return entry.first; });
        return all;
    }

    uint64_t count(Category category) override {
        Counter &counter = counters_.at(category);
        const std::lock_guard lock(mutex_);
        const uint64_t total = sum(counter);
        if (total < counter.cleared)
            counter.cleared = 0; // Somebody has cleared NVML's own.
        return total - counter.cleared;
    }

    // NVML would clear every category, for every process.
    void clear(Category category) override {
        Counter &counter = counters_.at(category);
        const std::lock_guard lock(mutex_);
        counter.cleared = sum(counter);
    }

private:
    struct Counter {
        std::vector<int> locations;
        uint64_t cleared = 0;
    };

    uint64_t sum(const Counter &counter) const {
        uint64_t total = 0;
        for (const int location : counter.locations)
            total += card.read<uint64_t>(nvml().memoryErrors, isUncorrected_, 0, location);
        return total;
    }

    const int isUncorrected_;
    std::mutex mutex_;
    std::map<Category, Counter> counters_;
};

} // namespace

backend::Sensors<backend::ErrorCounters> findErrorCountersOf(Card card) {
    backend::Sensors<backend::ErrorCounters> sets;
    for (const auto type : {ZES_RAS_ERROR_TYPE_CORRECTABLE, ZES_RAS_ERROR_TYPE_UNCORRECTABLE})
        if (auto set = std::make_unique<CardErrors>(card, type); !set->categories().empty())
            sets.push_back(std::move(set));
    return sets;
}

} // namespace nadir::nvidia
