#include "devices/intel/sysman/linux/domains.h"
#include "devices/intel/sysman/media_ratio.h"
#include "os_interface/linux/sysfs.h"

namespace nadir::intel {
namespace {

class MediaRatioFile final : public MediaRatio {
public:
    MediaRatioFile(Card &card, const fs::path &file) : card_(card), ratio_(card, file) {}

private:
    uint32_t read() override { return static_cast<uint32_t>(ratio_.get(card_.isAsleep())); }

    void write(uint32_t ratio) override {
        const Change change{&ratio_, ratio};
        apply({&change, 1});
    }

    Card &card_;
    Reading ratio_;
};

} // namespace

Sensors<backend::PerformanceControl> findPerformance(Card &card) {
    Sensors<backend::PerformanceControl> factors;
    for (const Gt &gt : card.hardware().gts)
        if (const fs::path file = card.kernel().filesOf(card.folders(), gt).mediaRatio; os::exists(file))
            factors.push_back(std::make_unique<MediaRatioFile>(card, file));
    return factors;
}

} // namespace nadir::intel
