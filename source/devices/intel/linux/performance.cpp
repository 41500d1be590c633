#include "devices/intel/linux/domains.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

/// The media engines' clock against the GT's, in 256ths: a half, the same, or 0 for the firmware's choice.
class MediaRatio final : public backend::PerformanceControl {
public:
    MediaRatio(Card &card, const fs::path &file) : card_(card), ratio_(card, file) {}

    zes_perf_properties_t properties() const override { return {.engines = ZES_ENGINE_TYPE_FLAG_MEDIA}; }
    double factor() override { return 100.0 * static_cast<double>(ratio_.get(card_.isAsleep())) / whole; }

    void setFactor(double factor) override {
        const int64_t fixed = factor > 50 ? whole : whole / 2;
        const Change change{&ratio_, factor > 0 ? fixed : 0};
        apply({&change, 1});
    }

private:
    static constexpr int64_t whole = 256;

    Card &card_;
    Reading ratio_;
};

} // namespace

Sensors<backend::PerformanceControl> findPerformance(Card &card) {
    Sensors<backend::PerformanceControl> factors;
    for (const Gt &gt : card.hardware().gts)
        if (const fs::path file = card.kernel().filesOf(card.folders(), gt).mediaRatio; os::exists(file))
            factors.push_back(std::make_unique<MediaRatio>(card, file));
    return factors;
}

} // namespace nadir::intel
